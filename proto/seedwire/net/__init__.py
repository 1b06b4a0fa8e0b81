"""Calling nodes: the table of methods, channels over pinned TLS, and asking many at once."""
