"""How anyone reaches a network: its file, its nodes, and the agenda that they hold."""
