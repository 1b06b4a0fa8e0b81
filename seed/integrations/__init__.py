"""Adapters that keep other frameworks' state in live memory. Each needs its own extra."""
