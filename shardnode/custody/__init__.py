"""What a node does with one seed."""
