"""Real node and client logic over a simulated network, clock and disk."""
