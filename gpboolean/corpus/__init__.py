"""Reading labelled texts from files, and writing predictions beside them."""
