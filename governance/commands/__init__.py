"""The commands of auditors and analysts, one file for each, and in `council` the council's."""
