"""Gradient boosting of rules, each evolved to fit what the others miss."""
