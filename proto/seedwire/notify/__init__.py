"""Telling a participant, a council member or an operator that something needs them.

`receivers` knows the kinds of address, and `notifier` decides what is sent, and when again.

Invariants:

- Nothing is sent but to an address that the user has given.
- An address may hold a secret, so no log, error or file has any part of it.
- No caller ever waits for a receiver.
"""
