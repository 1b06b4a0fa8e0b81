"""Knowtext: a working relationship as a few named fields of plain text."""
