"""The council's console."""
