"""Talking to the nodes that hold a seed. Any of them may be down, slow or lying."""
