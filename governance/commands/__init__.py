"""The commands of the council and of auditors, one file for each group."""
