"""Reading what is to be sealed, restoring a folder, and removing a source."""
