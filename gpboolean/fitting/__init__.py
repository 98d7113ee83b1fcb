"""The one pipeline from a dataset to a model: given rules, several labels, stacking and held-out metrics."""
