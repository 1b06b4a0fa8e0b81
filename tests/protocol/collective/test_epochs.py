"""Closing an epoch. OpenDP's noise cannot be seeded, so bounds here are ten scales wide or more."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from conformance import populations
from governance.rules.council.modes import Mode
from governance.rules.council.sentinel import Trigger
from seed import Corrupt, Unavailable
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1.programme_pb2 import Programme
from shardnode.collector import noise, resistance
from tests.support.crowd import COLLECTOR, REST, unanimous, varied


class NoNoise(noise.Mechanism):
    def release(self, exact):
        return [value / noise.UNIT for value in exact]


def figures(finding):
    return {each.name: each.value for each in finding.figures}


def test_every_shape_is_released_near_the_truth_within_one_budget(three_topics):
    crowd = three_topics
    crowd.live_a_day(
        populations.honest(crowd.chance, 400),
        mood=varied,
        rest=lambda _: {"vector": {"values": [7, -2]}},
        graph=lambda _: {"vector": {"values": [15, 0, 0, 5, 0, 0]}},
    )
    found = crowd.close()
    assert figures(found["mood"])["calm"] == pytest.approx(100, abs=80)
    assert figures(found["mood"])["contributions"] == pytest.approx(400, abs=100)
    assert figures(found["rest"])["pause"] == pytest.approx(-800, abs=750)
    assert figures(found["graph"])["came_from"] == pytest.approx(6000, abs=2000)
    assert "afraid" not in figures(found["mood"])
    assert [found[name].figures[-1].error > 0 for name in found] == [True] * 3
    assert found["mood"].figures[0].error == pytest.approx(18, abs=0.1)
    assert (
        0.999
        < sum(each.epsilon for each in found.values())
        == pytest.approx(crowd.collector.ledger.spent(1))
    )
    assert crowd.collector.ledger.spent(1) <= 1


def test_epsilon_is_opendps_own_for_the_most_that_one_trail_can_change():
    mechanism = noise.Mechanism(0.5)
    one, other = noise.totals([(16, [1024, 0])], 2), noise.totals([(16, [0, -1024])], 2)
    for neighbour in other, noise.totals([], 2):
        distance = sum(abs(a - b) for a, b in zip(one, neighbour, strict=True))
        assert mechanism._measurement.map(distance) == mechanism.epsilon <= 0.5


def test_asking_again_gives_the_same_release_across_a_restart(crowd):
    crowd.live_a_day(mood=varied)
    first = crowd.close()["mood"]
    crowd.world.crash(COLLECTOR)
    crowd.world.start(COLLECTOR)
    assert first.figures
    assert crowd.close()["mood"] == first
    assert crowd.collector.ledger.spent(1) == first.epsilon
    with pytest.raises(Unavailable, match="not closed yet"):
        crowd.residue(2)


def test_concurrent_closers_and_readers_make_one_release(crowd):
    crowd.live_a_day(mood=varied)

    def close_and_read(_):
        crowd.collector.step()
        return crowd.collector.residue(pb.ResidueRequest(epoch=1)).residue.body

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(close_and_read, range(4)))
    assert all(pb.Residue.FromString(each) == pb.Residue.FromString(answers[0]) for each in answers)
    assert 0.999 < crowd.collector.ledger.spent(1) <= 1
    assert crowd.collector.ledger.unclosed().number == 2


def test_a_crash_while_closing_shows_nothing_and_spends_once(crowd, monkeypatch):
    crowd.live_a_day(mood=varied)
    monkeypatch.setattr(crowd.collector.ledger, "open", lambda *_: 1 / 0)  # after the ε is entered
    with pytest.raises(ZeroDivisionError):
        crowd.collector.step()
    crowd.world.crash(COLLECTOR)
    crowd.world.start(COLLECTOR)
    with pytest.raises(Unavailable):
        crowd.residue()
    assert crowd.close()["mood"].figures
    assert 0.999 < crowd.collector.ledger.spent(1) <= 1


def test_the_ledger_refuses_a_release_past_the_budget(crowd):
    class Spendthrift(noise.Mechanism):
        def __init__(self, budget):
            super().__init__(budget)
            self.epsilon = 1.01

    crowd.live_a_day(mood=varied)
    crowd.collector.mechanism = Spendthrift
    with pytest.raises(Corrupt, match="privacy budget"):
        crowd.collector.step()
    assert crowd.collector.ledger.residue(0) is None


def test_closing_destroys_the_trails_and_their_key(crowd):
    crowd.live_a_day(mood=varied)
    secrets = {
        name: each.relay._witness.secret(each.relay._witness.held()).reveal()
        for name, each in crowd.world.nodes.items()
        if name != COLLECTOR
    }
    key, disk = crowd.collector.ledger.unclosed().key.reveal(), crowd.world.disks[COLLECTOR]
    assert key in disk.image().files["slots"]
    crowd.close()
    image = disk.image()
    assert not any(key in data for data in [image.database, *image.files.values()])
    crowd.step()
    for name, secret in secrets.items():
        assert secret not in crowd.world.disks[name].image().files["slots"]
    for db in (each.core.db for each in crowd.world.nodes.values()):
        assert db.rows("SELECT * FROM trails") == db.rows("SELECT * FROM claims") == []
        assert not db.rows("SELECT name FROM settings WHERE name LIKE 'relay:letter:%'")


def test_a_wrong_clock_closes_no_epoch(crowd):
    crowd.world.clocks[COLLECTOR].error = 365 * 86_400_000
    crowd.collector.step()
    assert crowd.collector.ledger.unclosed().number == 1


def test_a_shut_gate_releases_nothing_and_spends_nothing(crowd):
    crowd.live_a_day(populations.burst(crowd.chance), mood=varied)
    finding = crowd.close()["mood"]
    assert (finding.withheld, finding.factors["sybil"]) == ("legibility", False)
    assert not finding.figures and not finding.HasField("plurality")
    assert crowd.collector.ledger.spent(1) == 0


def test_a_capped_cohort_counts_for_less_in_the_next_epoch(crowd):
    crowd.live_a_day(populations.dominant_cohort(crowd.chance), mood=varied)
    assert not crowd.close()["mood"].factors["influence"]
    weights = crowd.collector.ledger.unclosed().weights("mood")
    loudest = min(weights, key=weights.get)
    extra = [each._replace(cohort=loudest) for each in populations.honest(crowd.chance)]
    crowd.live_a_day(populations.honest(crowd.chance) + extra, mood=varied)
    shown = figures(crowd.close()["mood"])
    assert shown.pop("contributions") == pytest.approx(400, abs=40)
    assert sum(shown.values()) < 280


def test_the_variance_floor_has_all_four_responses_until_an_epoch_passes(crowd):
    world, vault = crowd.world, crowd.participant()
    vault.memory.remember("Walks help")
    crowd.live_a_day(mood=varied)
    assert crowd.close()["mood"].figures
    crowd.live_a_day(mood=unanimous)
    finding = crowd.close()["mood"]

    assert (finding.withheld, list(finding.figures)) == ("variance_floor", [])
    assert finding.plurality < 0.62
    assert crowd.residue(1).findings[0].withheld == "mode"
    assert {node.core.mode() for node in world.nodes.values()} == {Mode.DECELERATION}
    vault.sync()
    assert vault.posture().seal
    assert crowd.collector.ledger.unclosed().weights("mood")
    for node in world.nodes.values():
        assert Trigger.PLURALITY_FLOOR in [alert.kind for alert in node.core.alerts.active()]

    world.crash(COLLECTOR, "node2")
    world.start("node2")
    assert world.nodes["node2"].core.mode() == Mode.DECELERATION
    world.start(COLLECTOR)
    world.advance("24h")
    assert crowd.close()["mood"].withheld == "legibility"  # an empty epoch is no pass
    assert world.nodes["node2"].core.mode() == Mode.DECELERATION
    crowd.live_a_day(populations.honest(crowd.chance, 400), mood=varied)
    assert crowd.close()["mood"].figures
    assert {node.core.mode() for node in world.nodes.values()} == {Mode.NORMAL}


def test_a_new_topic_is_class_h_and_waits_for_the_next_epoch(crowd):
    world, vault = crowd.world, crowd.participant()
    changed = Programme.FromString(world.network.charter.body.programme.SerializeToString())
    changed.topics.append(REST)
    motion = world.motions.propose(programme=changed, by=("cc", "sc"))
    world.motions.wait_out_delay()
    assert {len(node.core.network.charters) for node in world.nodes.values()} == {1}
    crowd.close()
    world.motions.approve(motion, "pc")
    world.motions.wait_out_delay()
    assert {len(node.core.network.charters) for node in world.nodes.values()} == {2}
    assert list(crowd.close()) == ["mood"]
    vault.contribute("rest", [1, 2], consent=vault.consent_to_contribute("rest"))
    assert len(crowd.kept("rest")) == 1


def test_raising_epsilon_does_not_reach_trails_that_were_already_given(crowd):
    crowd.live_a_day(mood=varied)
    crowd.world.motions.amend("dp_epsilon_max=5")
    assert 0.999 < crowd.close()["mood"].epsilon <= 1


def test_a_collector_that_is_replaced_publishes_nothing_of_its_open_epoch(crowd):
    crowd.live_a_day(mood=varied)
    crowd.world.motions.amend(programme=Programme())
    crowd.collector.step()
    assert crowd.collector.ledger.unclosed() is None
    assert not crowd.collector.ledger.residue(1).findings


def test_only_the_collector_can_report_low_variance(crowd):
    def lying(call):
        response = crowd.world.deliver(call)
        if call.callee == "node2" and call.method.name == "Heartbeat":
            response.low_variance.append("mood")
        return response

    crowd.world.route = lying
    crowd.world.advance("10s")
    assert {node.core.mode() for node in crowd.world.nodes.values()} == {Mode.NORMAL}


def test_the_attacks_fail_against_the_mechanism_and_succeed_without_its_noise():
    assert [result.passed for result in resistance.run(1.0)] == [True] * 3
    assert [result.accuracy for result in resistance.run(1.0, NoNoise)] == [1.0] * 3
    assert not any(result.passed for result in resistance.run(10.0, NoNoise))


def test_the_attacks_notice_a_missing_clip(monkeypatch):
    real = resistance.trails.steps

    def unclipped(trail, topic):
        return [int(value * 1024) for value in trail.vector.values] or real(trail, topic)

    monkeypatch.setattr(resistance.trails, "steps", unclipped)
    assert [result.attack for result in resistance.run(1.0) if not result.passed] == ["outlier"]


def test_a_failed_self_test_withholds_everything_and_triggers_aegis(crowd):
    crowd.live_a_day(mood=varied)
    crowd.collector.mechanism = NoNoise
    finding = crowd.close()["mood"]
    assert (finding.withheld, list(finding.figures), finding.epsilon) == ("self_test", [], 0)
    assert Trigger.RECONSTRUCTION_RISK in crowd.world.nodes[COLLECTOR].core.restrictions.triggers()


def test_a_full_disk_refuses_trails_and_stops_neither_a_withdrawal_nor_the_close(crowd):
    anchor, other, disk = crowd.anchor(), crowd.anchor(), crowd.world.disks[COLLECTOR]
    crowd.send(anchor, category=1)
    disk.capacity -= disk.free()
    with pytest.raises(Unavailable, match="full"):
        crowd.send(other, category=1)
    crowd.send(anchor, withdrawn=True, sequence=2)
    assert crowd.kept() == []
    crowd.world.advance("24h")
    assert crowd.close()["mood"].withheld == "legibility"
