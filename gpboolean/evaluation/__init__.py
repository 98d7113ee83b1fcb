"""Cross-validation, baselines, significance tests, and the comparison that is built on them."""
