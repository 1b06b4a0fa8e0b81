"""The node's side of governance: the council's papers, its own votes, and its sentinel."""
