"""Judging a running network: its health, calibration, triage, and the sign-off of a release."""
