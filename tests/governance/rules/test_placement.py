import pytest

from governance.rules.network import placement
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Node


def nodes(regimes, operators="123456789"):
    return [
        Node(name=f"n{i}", regime=regime, jurisdiction=f"j{i}", operator=operators[i])
        for i, regime in enumerate(regimes)
    ]


@pytest.mark.parametrize(
    ("regimes", "figure"),
    [("abcde", 1.0), ("aabcd", 0.828), ("aabbc", 0.655), ("aaabc", 0.590), ("abc", 0.683), ("", 0)],
)
def test_entropy_figures(regimes, figure):
    assert round(placement.entropy(nodes(regimes), 5), 3) == figure


def test_two_pairs_pass_only_the_pragmatic_floor():
    placement.check(nodes("aabbc"), 3, 0.58)
    with pytest.raises(Invalid, match="floor"):
        placement.check(nodes("aabbc"), 3, 0.68)


@pytest.mark.parametrize(
    ("holders", "threshold", "problem"),
    [
        (nodes("aaabc"), 3, r"regime a .* open"),
        (nodes("abcde", "xxxyz"), 3, r"operator x .* open"),
        (nodes("aabcd"), 4, r"regime a .* destroy"),
    ],
)
def test_no_power_may_open_or_destroy(holders, threshold, problem):
    with pytest.raises(Invalid, match=problem):
        placement.check(holders, threshold, 0.58)


@pytest.mark.parametrize(("regimes", "outages"), [("abcde", 2), ("aabcd", 1), ("aabbc", 0)])
def test_outages_survived(regimes, outages):
    assert placement.outages_survived(nodes(regimes), 3, 5, 0.58) == outages


def test_choosing_prefers_the_widest_spread_and_admits_defeat():
    assert {node.regime for node in placement.choose(nodes("aaabbcde"), 3, 5, 0.58)} == set("abcde")
    assert placement.choose(nodes("aaaabbbb"), 3, 5, 0) is None
