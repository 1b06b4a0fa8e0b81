"""The phrase, the keys that come from it, and the payload's encryption."""
