"""The tests of what a node keeps of profiles, run again with node1 on PostgreSQL."""

# ruff: noqa: F401
from tests.protocol.profile.test_keeping import (
    ada,
    test_a_damaged_row_is_not_served_and_is_taken_again,
    test_a_stolen_keyring_crowds_out_nothing,
    test_no_flood_of_settings_displaces_those_in_force,
)
