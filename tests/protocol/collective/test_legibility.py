import random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance import populations
from governance.rules.collective import legibility, residue
from governance.rules.collective.legibility import SLOTS, Arrival
from governance.rules.network import parameters
from seedwire.v1.charter_pb2 import PROFILE_PRAGMATIC, PROFILE_STRICT
from seedwire.v1.collective_pb2 import Finding
from seedwire.v1.programme_pb2 import Cohort
from shardnode.collector import closing
from tests.support.crowd import GRAPH, MOOD, REST
from tests.support.kit import altered

PRAGMATIC, STRICT = parameters.defaults(PROFILE_PRAGMATIC), parameters.defaults(PROFILE_STRICT)
FIVE = [Cohort(name=name) for name in "abcde"]


def even(size, names="abcde", slots=range(SLOTS)):
    return [Arrival(names[i % len(names)], slots[i * len(slots) // size]) for i in range(size)]


def failing(arrivals, cohorts=FIVE, weights=None, values=PRAGMATIC):
    verdicts = legibility.judge(arrivals, cohorts, weights or {}, values)
    return [name for name in legibility.FACTORS if not verdicts[name]]


@pytest.mark.parametrize(
    ("factor", "arrivals", "cohorts"),
    [
        ("anchors", even(19), FIVE),
        ("identity_entropy", even(200, "ab"), FIVE),
        ("divergence", even(155, "bcde") + even(45, "a", range(12)), FIVE),
        ("dispersion", even(200, slots=range(72)), FIVE),
        ("influence", even(200, "aaaaabcde"), FIVE),
        ("sybil", even(150) + even(50, slots=[7]), FIVE),
        ("sybil", even(200, "abcd"), [Cohort(name="a", probation=True), *FIVE[1:]]),
    ],
)
def test_a_population_fails_on_one_factor_alone(factor, arrivals, cohorts):
    assert failing(arrivals, cohorts) == [factor]


def test_two_cohorts_pass_only_in_a_tie():
    assert failing(even(200, "ab"), FIVE[:2]) == []
    assert failing(even(201, "ab"), FIVE[:2]) == ["influence"]


def test_one_anchor_may_not_outweigh_its_cap():
    arrivals = even(19, "bcde") + even(1, "a")
    assert failing(arrivals) == []
    assert failing(arrivals, weights=dict.fromkeys("bcde", 4)) == ["influence"]


def test_k_is_the_least_that_passes_and_no_one_passes_nothing():
    assert failing(even(20)) == []
    assert failing(even(39), values=STRICT) == ["anchors"]
    assert failing([]) == list(legibility.FACTORS)


@pytest.mark.parametrize("values", [PRAGMATIC, STRICT], ids=["pragmatic", "strict"])
def test_honest_populations_pass_and_hostile_ones_do_not(values):
    chance = random.Random(3)

    def passes(draw):
        return sum(
            not failing(
                populations.relayed(chance, draw(chance)), populations.COHORTS, values=values
            )
            for _ in range(200)
        )

    assert passes(populations.honest) >= 190
    assert {name: passes(draw) for name, draw in populations.HOSTILE.items()} == dict.fromkeys(
        populations.HOSTILE, 0
    )


def test_capping_a_dominant_cohort_restores_the_balance():
    arrivals = even(200, "aaaaaabcde")
    weights = legibility.capped_weights(arrivals)
    assert weights == {"a": 2}
    assert failing(arrivals) == ["influence"]
    assert failing(arrivals, weights=weights) == []


def test_plurality_of_equal_voices():
    assert [round(legibility.plurality([5] * n), 3) for n in (0, 1, 3, 4)] == [0, 0, 0.667, 0.75]


def test_noise_in_empty_cells_does_not_pass_for_plurality():
    assert residue.plurality(MOOD, 30, [30, 5, 5, 5, 5, -3], error=6) == 0


def test_a_capped_cohort_does_not_pass_for_plurality():
    assert residue.plurality(MOOD, 400, [100, 0, 0, 0, 0, 0], error=6) == 0


@pytest.mark.parametrize(("size", "topics"), [(24, 1), (60, 1), (60, 3), (200, 3), (200, 16)])
def test_noise_seldom_puts_a_varied_crowd_under_the_floor(size, topics):
    assert share_under_the_floor([size / 6] * 6, topics) < 0.02


@pytest.mark.parametrize(("size", "topics"), [(50, 1), (200, 3), (800, 16)])
def test_noise_seldom_lifts_a_crowd_of_two_voices_over_the_floor(size, topics):
    assert share_under_the_floor([size * 0.8, size * 0.2, 0, 0, 0, 0], topics) > 0.95


def share_under_the_floor(cells, topics):
    chance, scale = random.Random(5), 2 * topics

    def is_under():
        count, *noisy = (
            each + scale * (chance.expovariate(1) - chance.expovariate(1))
            for each in (sum(cells), *cells)
        )
        index = residue.plurality(MOOD, count, noisy, 3 * scale)
        return index is not None and index < PRAGMATIC.plurality_floor

    return sum(is_under() for _ in range(2000)) / 2000


def shown(topic, count, cells):
    return {each.name: each.value for each in residue.figures(topic, count, cells, 6, k=20)}


def test_small_and_sensitive_cells_are_pooled():
    assert shown(MOOD, 200, [80, 20, 19, 3, 70, 8]) == {
        "contributions": 200,
        "calm": 80,
        "other": 120,
    }


def test_a_pool_is_suppressed_when_it_is_small_or_is_one_cell():
    plain = altered(MOOD, sensitive=[])
    assert "other" not in shown(plain, 200, [80, 80, 30, 3, 4, 3])
    assert shown(plain, 269, [50] * 5 + [19]).keys().isdisjoint({"other", "numb"})


def published(cells):
    """All that an analyst gets of these totals, the index included."""
    exact = SimpleNamespace(epsilon=1, error=6, release=lambda totals: totals)
    finding, no_floor = Finding(), altered(PRAGMATIC, plurality_floor=0)
    closing._release(finding, MOOD, exact, [sum(cells), *cells], no_floor)
    return finding


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 300), min_size=6, max_size=6))
def test_a_sensitive_cell_does_not_follow_from_what_is_published(cells):
    """The very same is published of a crowd in which nobody is afraid."""
    large = [place for place in (0, 1, 2, 3, 5) if cells[place] >= 20]
    if not large:
        assert not published(cells).figures
        return
    fearless = [*cells[:4], 0, cells[5]]
    fearless[large[-1]] += cells[4]
    assert published(cells) == published(fearless)


def test_a_lone_sensitive_cell_is_not_the_count_less_the_rest():
    lone = altered(MOOD, cells=["calm", "tired", "glad", "afraid"])
    assert shown(lone, 200, [60, 55, 50, 35]) == {
        "contributions": 200,
        "calm": 60,
        "tired": 55,
        "other": 85,
    }


def test_nothing_is_shown_of_fewer_than_k():
    assert shown(REST, 19.9, [100, 100]) == {}


def test_sums_and_edges_come_in_the_topics_own_units():
    assert shown(REST, 50, [30, -2]) == {"contributions": 50, "sleep": 300, "pause": -20}
    assert shown(GRAPH, 50, [5, 0.5, 0, 0, 0, 0]) == {"contributions": 50, "came_from": 100}
