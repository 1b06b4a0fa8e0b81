import random

import pytest

from conformance import populations
from governance.rules.collective import legibility, residue
from governance.rules.collective.legibility import SLOTS, Arrival
from governance.rules.network import parameters
from seedwire.v1.charter_pb2 import PROFILE_PRAGMATIC, PROFILE_STRICT
from seedwire.v1.programme_pb2 import Cohort
from tests.support.crowd import GRAPH, MOOD, REST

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
            not failing(draw(chance), populations.COHORTS, values=values) for _ in range(200)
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
        "tired": 20,
        "other": 100,
    }


def test_a_pool_is_suppressed_when_it_is_small_or_is_one_cell():
    assert "other" not in shown(MOOD, 200, [80, 80, 30, 3, 4, 3])
    assert shown(MOOD, 300, [50] * 6).keys().isdisjoint({"other", "afraid"})


def test_nothing_is_shown_of_fewer_than_k():
    assert shown(REST, 19.9, [100, 100]) == {}


def test_sums_and_edges_come_in_the_topics_own_units():
    assert shown(REST, 50, [30, -2]) == {"contributions": 50, "sleep": 300, "pause": -20}
    assert shown(GRAPH, 50, [5, 0.5, 0, 0, 0, 0]) == {"contributions": 50, "came_from": 100}
