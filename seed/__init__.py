"""The Deep Seed SDK. The names here are its whole public surface."""

from typing import TYPE_CHECKING

from seed.background import BackgroundSync
from seed.harm.posture import Posture
from seed.results import (
    Appointed,
    Certificate,
    Contribution,
    DormancyProof,
    Erasure,
    Event,
    EventProof,
    Notice,
    Offer,
    Outcome,
    Panic,
    PrivacyBudget,
    Receipt,
    Removal,
    Sealed,
    Signal,
    Status,
    TrailStatus,
    WakeRequest,
    Woken,
)
from seed.vault import Vault
from seed.vaults import Vaults
from seedwire.errors import Corrupt, DeepSeedError, Dormant, Erased, Invalid, Refused, Unavailable

if TYPE_CHECKING:
    from seed.async_vault import AsyncVault

__all__ = [
    "Appointed",
    "AsyncVault",
    "BackgroundSync",
    "Certificate",
    "Contribution",
    "Corrupt",
    "DeepSeedError",
    "DormancyProof",
    "Dormant",
    "Erased",
    "Erasure",
    "Event",
    "EventProof",
    "Invalid",
    "Notice",
    "Offer",
    "Outcome",
    "Panic",
    "Posture",
    "PrivacyBudget",
    "Receipt",
    "Refused",
    "Removal",
    "Sealed",
    "Signal",
    "Status",
    "TrailStatus",
    "Unavailable",
    "Vault",
    "Vaults",
    "WakeRequest",
    "Woken",
]


def __getattr__(name: str) -> "type[AsyncVault]":
    """AsyncVault brings asyncio and the memory store with it, so it loads only when asked for."""
    if name != "AsyncVault":
        raise AttributeError(f"module 'seed' has no attribute {name!r}")
    from seed.async_vault import AsyncVault

    return AsyncVault
