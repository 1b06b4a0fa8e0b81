"""The Annex C suite."""
