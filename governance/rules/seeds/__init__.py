"""What may happen to one seed."""
