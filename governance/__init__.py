"""The rules of a network, and the tools of its council and auditors."""
