"""The public surface. Users' code rests on these names, so change them only on purpose."""

import pytest

import conformance
import seed
from seed.memory import Memory

SEED = """
    Appointed AsyncVault BackgroundSync Certificate Contribution Corrupt DeepSeedError DormancyProof
    Dormant Erased Erasure Event EventProof Invalid Notice Offer Outcome Panic Posture PrivacyBudget
    Receipt Refused Removal Sealed Signal Status TrailStatus Unavailable Vault Vaults WakeRequest
    Woken
"""
VAULT = """
    accept_offer appoint_heirs appoint_kin attach cancel_changes change_contact_note clear_events
    close cohort_id consent consent_to_contribute contribute contributions create dissociate erase
    erase_all events export_keyring fetch_anchors hold invite join_cohort list memory notices
    observe_signals offer_wake offers panic posture present privacy_budget prove prove_event
    recovery_card renew request_wake rest restore retire_keyring revoke revoke_heirs revoke_kin seal
    set_privacy_budget set_standing_rest signal status sync update_network wake
    withdraw_contribution write_heirs_card
"""
MEMORY = """
    batch checkpoint close configure confirm consent consents correct evaluate export extract
    extraction_prompt finish forget go_dark history import_from inspect items link maintain recall
    records remember renew resolve rest resume scope scrub seal sources start status topology undo
    wake what_changed withdraw_consent
"""


@pytest.mark.parametrize(
    ("package", "names"), [(seed, SEED), (conformance, "Sandbox")], ids=["seed", "conformance"]
)
def test_a_package_exports_exactly_these_names(package, names):
    assert sorted(package.__all__) == names.split()
    assert [getattr(package, name).__name__ for name in names.split()] == names.split()


@pytest.mark.parametrize(
    ("kind", "names"), [(seed.Vault, VAULT), (Memory, MEMORY)], ids=["Vault", "Memory"]
)
def test_a_class_has_exactly_these_methods(kind, names):
    assert [name for name in dir(kind) if not name.startswith("_")] == names.split()
