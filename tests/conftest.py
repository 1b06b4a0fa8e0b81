import pytest

from conformance.simulation.world import World
from tests.support.browser import browse, chromium  # noqa: F401 (fixtures)

# These start real nodes or a browser, or play long histories. A slow test elsewhere is marked so.
_SLOW = (
    "tests/conformance/",
    "tests/fuzz/",
    "tests/governance/assurance/test_calibrate.py",
    "tests/governance/assurance/test_release_check.py",
    "tests/governance/console/test_browser.py",
    "tests/protocol/audit/test_commands.py",
    "tests/protocol/circles/test_commands.py",
    "tests/protocol/circles/test_hostile.py",
    "tests/protocol/collective/test_commands.py",
    "tests/protocol/collective/test_epochs.py",
    "tests/protocol/council/test_amendments.py",
    "tests/protocol/council/test_annex_g.py",
    "tests/protocol/council/test_break_glass.py",
    "tests/protocol/council/test_commands.py",
    "tests/protocol/council/test_hostile.py",
    "tests/protocol/council/test_limits_of_power.py",
    "tests/protocol/council/test_sentinel.py",
    "tests/protocol/custody/test_catalogue.py",
    "tests/protocol/custody/test_under_way.py",
    "tests/protocol/events/test_services.py",
    "tests/protocol/events/test_watching.py",
    "tests/protocol/profile/test_bulletin.py",
    "tests/protocol/profile/test_offers.py",
    "tests/protocol/profile/test_restoring.py",
    "tests/protocol/profile/test_retiring.py",
    "tests/protocol/profile/test_settings.py",
    "tests/protocol/tether/test_over_time.py",
    "tests/test_readme.py::test_python_examples[docs/tutorial.md]",
    "tests/protocol/tether/test_owner.py",
    "tests/seed/host/",
    "tests/seed/memory/test_checkpoints.py",
    "tests/seed/memory/test_commands.py",
    "tests/seed/memory/test_fallback.py",
    "tests/seed/memory/test_figures.py",
    "tests/seed/memory/test_processes.py",
    "tests/shardnode/process/test_floods.py",
    "tests/shardnode/process/test_hogging.py",
    "tests/shardnode/process/test_partition.py",
    "tests/shardnode/process/test_tools.py",
    "tests/shardnode/scale/",
    "tests/system/",
    "tests/test_readme.py",
)

# Only `make test-all` runs these. Run it after a change to what they cover, and before a release.
_LENGTHY = (
    "tests/conformance/annex/test_faulty_nodes.py::test_a_faulty_node_fails[legibility_gate]",
    "tests/conformance/annex/test_faulty_nodes.py::test_a_faulty_node_fails[revocation_sla]",
    "tests/conformance/annex/test_faulty_nodes.py::test_a_faulty_node_fails[variance_floor]",
    "tests/conformance/simulation/test_planted_faults.py::test_a_skipped_gate[entropy]",
    "tests/conformance/simulation/test_planted_faults.py::test_an_amendment_that_shortens",
    "tests/seed/memory/test_vault.py::test_a_kill_at_any_step",
    "tests/shardnode/scale/test_conformance.py",
    "tests/system/test_crashes.py::test_a_killed_seal_leaves",
    "tests/system/test_crashes.py::test_a_node_killed_at_each_write",
    "tests/system/test_repair.py::test_a_leaving_node_drains_first",
    "tests/system/test_repair.py::test_a_seed_outlives_four",
    "tests/system/test_terminal.py::test_a_payload_larger",
    "tests/system/test_upgrade.py",
    "tests/test_readme.py::test_shell_examples[assurance]",
    "tests/test_readme.py::test_shell_examples[governance]",
)


def pytest_itemcollected(item):
    if item.nodeid.startswith(_LENGTHY):
        item.add_marker("lengthy")
    if "chromium" in getattr(item, "fixturenames", ()):
        item.add_marker("slow")
    if item.nodeid.startswith(_SLOW) and not item.get_closest_marker("quick"):
        item.add_marker("slow")


@pytest.fixture
def world(tmp_path_factory):
    """Five nodes in this process, with the real delays and a clock that the test moves."""
    return World(tmp_path_factory.mktemp("world"))
