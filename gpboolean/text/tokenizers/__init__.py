"""The tokenisers, one module each: the default, NLTK's, and those that imitate a search engine."""
