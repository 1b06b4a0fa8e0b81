import warnings

import pytest

from tests.support.kit import Seed


@pytest.fixture(autouse=True)
def _quiet():
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        yield


@pytest.fixture
def seed(world):
    """With `other`: a second home of the same person, or of someone with a photo of their card."""
    made = Seed(world)
    made.vault.sync()
    made.vault.export_keyring(world.folder / "keyring")
    world.attach(world.folder / "other", world.folder / "keyring")
    made.other = world.open(world.folder / "other")
    return made
