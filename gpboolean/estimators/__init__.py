"""The classifiers: scikit-learn's parameters and conventions, around the fitting pipeline."""
