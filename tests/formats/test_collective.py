"""What a release stored of collective signals: its residue is served, and its trails still count."""

from pathlib import Path

import pytest

from governance.commands import residue
from seed import Unavailable
from tests.formats.stored import StoredHome
from tests.support.crowd import Crowd, give

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("collective-*"))

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:it is not withdrawn yet")]


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_an_open_epoch_goes_on(fixture, tmp_path):
    crowd = Crowd.__new__(Crowd)
    world = crowd.world = StoredHome(fixture, tmp_path, "home", "card.txt")
    vault = world.vault
    crowd.step()
    [mood, _] = residue.fetch(world.seat("cc").nodes, 1).findings
    assert mood.figures[0].value == float((fixture / "count").read_text())
    assert len(crowd.kept("mood")) == len(crowd.kept("rest")) == 1

    if fixture.name == "collective-1":  # its members have had their anchors, from the collector
        with pytest.raises(Unavailable, match="upgraded in this epoch"):
            give(vault, "mood", "glad")
    else:
        assert vault.privacy_budget().spent == 1
    vault.withdraw_contribution("mood")
    assert (len(crowd.kept("mood")), len(crowd.kept("rest"))) == (0, 1)
    assert vault.withdraw_contribution("mood").state == "withdrawn"

    world.advance("24h")
    crowd.close()
    assert give(vault, "mood", "glad").epoch == 3
    assert len(crowd.kept("mood")) == 1
