"""Files that are compiled one by one, and whose device code is joined when the program is linked."""
