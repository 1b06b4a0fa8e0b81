"""The Deep Seed SDK. The names here are its whole public surface."""

from seed.results import (
    Certificate,
    DormancyProof,
    Outcome,
    Receipt,
    Sealed,
    Signal,
    Status,
    WakeRequest,
    Woken,
)
from seed.vault import Vault
from seedwire.errors import Corrupt, DeepSeedError, Dormant, Erased, Invalid, Refused, Unavailable

__all__ = [
    "Certificate",
    "Corrupt",
    "DeepSeedError",
    "DormancyProof",
    "Dormant",
    "Erased",
    "Invalid",
    "Outcome",
    "Receipt",
    "Refused",
    "Sealed",
    "Signal",
    "Status",
    "Unavailable",
    "Vault",
    "WakeRequest",
    "Woken",
]
