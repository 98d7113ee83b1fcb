"""The code that several scripts share."""
