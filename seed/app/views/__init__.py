"""The screens. Importing a module registers its routes."""

from seed.app.views import circles, copies, enrol, erase, frame, helping, home, settings, wake

__all__ = ["circles", "copies", "enrol", "erase", "frame", "helping", "home", "settings", "wake"]

START = "home.start"
PLACES = (("Home", START), ("More", "settings.more"))
"""The links at the top of each screen. Only the first shows until the device is set up."""
