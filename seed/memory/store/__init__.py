"""The encrypted database that holds live memory, and its passage between live and dark."""
