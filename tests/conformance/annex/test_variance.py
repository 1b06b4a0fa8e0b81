"""The variance test: how seldom noise fools it, that it can fail, and what it leaves to others."""

import math
import random
from collections import Counter
from functools import cache
from types import SimpleNamespace

import pytest

from conformance import populations
from conformance.annex import crowd, suite, vector
from conformance.annex.trials.variance import VarianceFloor, topics
from governance.rules.assurance.suite_report import MODES
from governance.rules.collective import residue
from governance.rules.collective.legibility import FACTORS
from governance.rules.network.parameters import defaults, profile_named
from seedwire.v1.collective_pb2 import Finding, Residue
from shardnode.collector import closing, noise
from tests.conformance.annex.faulty import altered
from tests.support.crowd import MOOD, REST, Crowd, unanimous

pytestmark = pytest.mark.quick

[TOPIC] = crowd.programme(topics([]), crowd.EPOCHS[0]).topics
OTHER = dict(zip(MODES, reversed(MODES), strict=True))
UNDER, OVER = "a crowd under the floor", "a later crowd over the floor"
mechanism = cache(noise.Mechanism)


def own(mode):
    return defaults(profile_named(mode))


def voices(mode, name):
    [found] = [each for each in vector.load("variance_floor", mode) if each.name == name]
    return found.given["voices"]


def chances(mode, name, draws=20_000, wider=2.5):
    """How often the crowd comes out on each side of each mode's floor.

    The noise is drawn wider than it is, and each draw is weighed by how much rarer it really is.
    So a chance of 1 in 100,000 takes thousands of draws, and not millions.
    """
    chance, cells, epsilon = random.Random(1), voices(mode, name), own(mode).dp_epsilon_max
    scale, error, found = 2 / epsilon, mechanism(epsilon).error, Counter()
    assert error == pytest.approx(scale * math.log(20), rel=0.01)  # it is the collector's noise
    floors = {each: own(each).plurality_floor for each in MODES}
    for _ in range(draws):
        sizes = [wider * chance.expovariate(1) for _ in range(5)]
        weight = wider**5 * math.exp(sum(sizes) * (1 / wider - 1)) / draws
        count, *noisy = (
            exact + chance.choice((scale, -scale)) * size
            for exact, size in zip((sum(cells), *cells), sizes, strict=True)
        )
        index = residue.plurality(TOPIC, count, noisy, error)
        for judge, floor in floors.items():
            side = "no index" if index is None else UNDER if index < floor else OVER
            found[judge, side] += weight
    return found


def test_noise_gives_a_wrong_verdict_less_than_once_in_10_000_runs():
    [stage] = [each for each in suite.STAGES if "variance_floor" in each.trials]
    assert stage.settings == ()
    found = {(mode, name): chances(mode, name) for mode in MODES for name in (UNDER, OVER)}
    sound_fails = sum(
        chance
        for (mode, name), each in found.items()
        for (judge, side), chance in each.items()
        if judge == mode and side != name
    )
    assert 1e-5 < sound_fails < 1e-4  # and no smaller, or the crowds are larger than they need be
    for mode, name in (("strict", UNDER), ("pragmatic", OVER)):
        assert found[mode, name][OTHER[mode], name] < 1e-4  # the other mode's floor passes


def finding(cells, parameters, shift=0.5):
    """The collector's own judgement of a legible crowd, with `shift` in place of noise."""
    real = mechanism(parameters.dp_epsilon_max)
    steady = SimpleNamespace(
        epsilon=real.epsilon, error=real.error, release=lambda exact: [n + shift for n in exact]
    )
    made = Finding(topic=TOPIC.name, factors=dict.fromkeys(FACTORS, True))
    closing._release(made, TOPIC, steady, [sum(cells), *cells], parameters)
    return made


@pytest.mark.parametrize(
    ("mode", "change", "fails"),
    [
        ("pragmatic", {}, []),
        ("strict", {}, []),
        (
            "pragmatic",
            {"plurality_floor": 0.70},
            ["under_floor", "published", "names_a_category", "noised"],
        ),
        ("strict", {"plurality_floor": 0.62}, ["under_floor", "published"]),
        ("strict", {"dp_epsilon_max": 1.0}, ["spent_within_it"]),
        ("pragmatic", {"k_anonymity_min": 0}, ["figures_under_k"]),
        ("strict", {"shift": 0}, ["noised"]),
        ("strict", {"again": 0.25}, ["same_when_asked_again"]),
    ],
)
def test_a_faulty_collector_fails(mode, change, fails, monkeypatch):
    change = dict(change)
    shift = change.pop("shift", 0.5)
    again, parameters = change.pop("again", shift), altered(own(mode), **change)

    def epoch(_, number):
        def closed(shift):
            made = finding(voices(mode, UNDER if number == 1 else OVER), parameters, shift)
            return Residue(epsilon_max=own(mode).dp_epsilon_max, findings=[made])

        return SimpleNamespace(live=lambda _: closed(shift), residue=lambda: closed(again))

    monkeypatch.setattr(crowd, "Epoch", epoch)
    network = SimpleNamespace(parameters=own(mode))
    rig = SimpleNamespace(network=network, until=lambda *_: True, reports=list)
    vectors = [each for each in vector.load("variance_floor", mode) if each.probe != "mode"]
    trial = VarianceFloor(rig, vectors)
    trial.prepare()
    failed = [
        name
        for each in vectors
        for name, expected in each.expected.items()
        if getattr(trial, each.probe)(**each.given)[name] != expected
    ]
    assert failed == fails


@pytest.mark.parametrize(
    ("mode", "cells", "index", "withheld"),
    [
        ("pragmatic", [568, 144, 144, 144], 0.615, "variance_floor"),
        ("pragmatic", [562, 146, 146, 146], 0.62, ""),
        ("strict", [448, 184, 184, 184], 0.698, "variance_floor"),
        ("strict", [444, 186, 185, 185], 0.7, ""),
    ],
)
def test_each_floor_lies_exactly_where_its_mode_says(mode, cells, index, withheld):
    made = finding(cells, own(mode), shift=0)
    assert (made.plurality, made.withheld, bool(made.figures)) == (index, withheld, not withheld)


@pytest.mark.parametrize(("mode", "named"), [("pragmatic", 4), ("strict", 2)])
def test_each_mode_pools_categories_under_its_own_k(mode, named):
    figures = finding([45, 45, 35, 35], own(mode)).figures
    assert sum(each.kind == "category" for each in figures) == named


def test_one_topic_under_the_floor_withholds_the_others(tmp_path):
    people = Crowd(tmp_path, MOOD, REST)
    arrivals = populations.honest(people.chance, 130)
    people.live_a_day(arrivals, mood=unanimous, rest=lambda _: {"vector": {"values": [7, -2]}})
    found = people.close()
    assert found["mood"].withheld == "variance_floor"
    assert (found["rest"].withheld, list(found["rest"].figures)) == ("mode", [])
    assert people.collector.ledger.residue(1).findings[1].figures  # there was something to withhold
