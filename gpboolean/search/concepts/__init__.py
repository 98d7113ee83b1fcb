"""The concept search: named groups of similar terms, whose hits are counted."""
