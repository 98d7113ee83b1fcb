"""A fitted model as a plain value: it scores, saves and loads."""
