"""Talking to the nodes that hold a seed."""
