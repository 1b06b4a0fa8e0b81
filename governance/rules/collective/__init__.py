"""What participants may contribute to a topic, and when its residue may be published."""
