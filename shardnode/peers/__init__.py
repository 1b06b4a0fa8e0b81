"""Heartbeats between nodes, the feed of facts that they carry, and alerts about peers."""
