"""Harm signals, and the posture that the agent takes from them."""
