"""The tests of what a node stores, run again with node1 on PostgreSQL and S3."""

# ruff: noqa: F401
from tests.protocol.audit.test_log import (
    test_an_event_that_is_rolled_back_leaves_no_leaf,
    test_each_event_is_logged_once_by_each_holder,
)
from tests.protocol.collective.test_epochs import (
    test_a_crash_while_closing_shows_nothing_and_spends_once,
)
from tests.protocol.council.test_papers import test_a_tabling_is_all_or_nothing
from tests.protocol.custody.test_finding import (
    test_filling_a_future_tag_does_not_hide_the_seed_that_uses_it,
)
from tests.protocol.custody.test_gates import (
    test_a_recipient_key_serves_one_token,
    test_a_request_that_is_over_cannot_be_replayed,
    test_a_statement_ends_a_download_under_way,
)
from tests.protocol.custody.test_moving import (
    test_a_node_rolled_back_past_a_refresh_gets_its_share_back,
    test_a_refresh_keeps_the_secret_and_generations_do_not_combine,
    test_lost_holders_are_replaced_and_two_more_may_then_fail,
    test_the_scrub_finds_rot_and_has_it_repaired,
)
from tests.protocol.custody.test_peers import (
    test_after_rotation_a_seed_sealed_to_the_old_card_is_still_delivered,
)
from tests.protocol.custody.test_sealing import (
    test_a_repeated_delivery_is_acknowledged_and_stored_once,
    test_the_node_checks_token_share_and_pieces,
    test_what_was_acknowledged_survives_a_power_cut_everywhere,
    unsent,
)
from tests.protocol.custody.test_statements import (
    test_a_damaged_record_is_still_erased,
    test_a_quota_refuses_seeds_and_never_the_erasure_of_a_held_one,
    test_a_rolled_back_node_catches_up_before_it_serves,
    test_a_tombstone_refuses_a_late_delivery_and_needs_admission,
    test_tombstones_of_unknown_seeds_have_a_quota_of_their_own,
    test_what_a_rolled_back_node_takes_afterwards_still_spreads,
)
from tests.protocol.custody.test_time import (
    test_a_warning_comes_before_compost,
    test_every_clock_set_back_across_a_restart_is_not_trusted,
    test_rest_stops_expiry_on_every_node_until_a_renewal,
    test_time_spent_down_does_not_count_towards_a_lock,
)
from tests.protocol.custody.test_waking import test_lies_and_rot_late_in_a_large_seed_are_named
