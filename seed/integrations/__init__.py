"""Adapters that keep other frameworks' state in live memory. Each needs its own extra."""

from seed.integrations.outage import notice

__all__ = ["notice"]
