"""Rules to and from a person: the codebook, and the other forms in which rules are given to a fit."""
