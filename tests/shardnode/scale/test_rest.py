"""The tests of standing Rest, run again with node1 on PostgreSQL and S3."""

# ruff: noqa: F401
from tests.protocol.custody.test_resting import (
    seed,
    test_a_holder_that_composted_before_the_spike_rests_after_a_refresh,
    test_a_record_from_before_spikes_were_listed_counts_those_that_it_kept,
    test_a_spent_guard_rests_the_seed_until_it_is_retired_and_superseded,
    test_a_spike_rests_the_seed_through_restarts_until_the_owner_supersedes_it,
    test_what_a_renewal_supersedes_is_bounded,
)
