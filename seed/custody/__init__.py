"""What a participant does with a seed, one file for each verb. Part 4 of the security core.

To seal, `draft` makes a seed's keys and deed, and `seal` encrypts the content into the outbox, from
which `deliver` takes it to the holders. To wake, `request` starts the time-lock and later signs the
consent, and `wake` collects t shares and decrypts. `erase` signs the erasure, and counts the
holders' receipts. The steps are numbered as in docs/protocol.md.

The nodes enforce the rules. A check of a gate here only gives a better error.

Invariants:

- Sealing needs no node, and leaves the host nothing that opens the seed.
- A seed is whole in the outbox before any holder can keep it.
- No two deeds are ever sent for one seed, since a node could show either.
- Any node may lie. Each share, descriptor and piece is checked before it is used, so a wake gives
  the sealed bytes or an error.
- A wake that succeeds closes its request.
- An erasure is called effective or final only on the nodes' signed receipts.

The core is `draft`, `seal`, `owner`, `request`, `wake` and `erase`, in that order. The other verbs
can be read when they are needed.
"""
