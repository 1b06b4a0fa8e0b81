"""What every part of a node shares: its network, time, peers, restrictions and audit log."""
