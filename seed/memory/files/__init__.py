"""Reading and writing other programs' files, within bounds."""
