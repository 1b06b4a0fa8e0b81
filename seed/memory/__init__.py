"""Live memory: what an agent reads and writes between Harm Spikes."""

from seed.memory.api import Memory
from seed.memory.items.ledger import Consolidation
from seed.memory.model import Hit, Item, Recall

__all__ = ["Consolidation", "Hit", "Item", "Memory", "Recall"]
