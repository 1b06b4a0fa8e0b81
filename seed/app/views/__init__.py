"""The screens. Importing a module registers its routes."""

from seed.app.views import (
    amend,
    carry,
    circles,
    copies,
    enrol,
    erase,
    forget,
    frame,
    helping,
    home,
    items,
    settings,
    settle,
    wake,
)

__all__ = [
    "amend",
    "carry",
    "circles",
    "copies",
    "enrol",
    "erase",
    "forget",
    "frame",
    "helping",
    "home",
    "items",
    "settings",
    "settle",
    "wake",
]

START = "home.start"
PLACES = (("Home", START), ("Memory", "items.start"), ("More", "settings.more"))
"""The links at the top of each screen. Only the first shows until the device is set up."""
