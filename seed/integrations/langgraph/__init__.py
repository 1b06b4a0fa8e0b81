"""A LangGraph store and checkpoint saver inside live memory, so that a Harm Spike covers them."""

from seed.integrations.langgraph.saver import SeedSaver
from seed.integrations.langgraph.store import SeedStore

__all__ = ["SeedSaver", "SeedStore"]
