"""A relay for collective signals, on PostgreSQL and S3."""

from functools import partial

from tests.support import crowd as crowds


def test_a_relay_issues_holds_answers_and_forgets(worlds, tmp_path, monkeypatch):
    monkeypatch.setattr(crowds, "World", partial(worlds, shared=[5]))
    crowd = crowds.Crowd(tmp_path, crowds.MOOD)
    world, wire, anchor = crowd.world, crowd.contributor(), crowd.anchor(places=range(1, 4))
    posted = crowd.post(anchor, category=1)
    world.crash(crowds.RELAY)
    world.start(crowds.RELAY)
    assert len(crowd.kept()) == 1
    assert wire.receipt(posted).stands
    assert crowd.send(anchor, withdrawn=True, sequence=2).stands

    db = world.nodes[crowds.RELAY].core.db
    held = "SELECT count(*) FROM claims", "SELECT count(*) FROM settings WHERE name ~ ':letter:'"
    assert [db.value(query) for query in held] == [1, 2]
    world.advance("24h")
    crowd.close()
    crowd.step()
    assert [db.value(query) for query in held] == [0, 0]
