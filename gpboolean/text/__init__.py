"""Tokenisers, the vocabulary of a corpus, and the one matcher that finds terms in texts."""
