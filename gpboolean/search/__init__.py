"""The dataset, its teacher, rule sets and their weights, and the four searches."""
