"""What a node does with one seed. Part 5 of the security core.

`deposit` takes a new seed in. From then on the seed is a *record*, which signed facts change.
Whether a client (`submit`, `votes`) or a peer brings a fact, it goes through `apply`, which checks
it by `governance.rules.seeds` and changes the open record. `release` hands the share out when every
gate is open. An erasure, or compost at the end of retention (`upkeep`), ends in `OpenRecord.bury`,
which leaves a tombstone.

Invariants:

- Every change to a record is one durable transaction under the node's one lock, with its audit
  leaf. No receipt or acknowledgement leaves before that has committed.
- A fact that is refused changes nothing, and no fact is applied twice.
- A share leaves whole only through `release`, encrypted to the key that a consent token names.
  Repair (`shardnode.repair`) deals only sub-shares and masked parts.
- The gates are checked and the release is recorded in one transaction.
- Statements about a seed that the node holds pass in every mode, and on a full disk.
- An erased seed is never taken in again.

Read in this order: `record`, `deposit`, `apply`, `submit`, `votes`, `release`, `upkeep`, `circles`,
`findings`, `notes`, `takeover`, `queries`, `audit_stubs`. Then read `shardnode.storage.seeds` and
`.slots`.
"""
