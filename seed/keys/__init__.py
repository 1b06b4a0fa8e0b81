"""The phrase, its keys, and the payload's encryption. Part 3 of the security core.

The recovery *phrase* gives a `Root`, which lives only for the call that was given the phrase. The
root gives a `Keyring`, which is all that a *host* (the machine that the agent runs on) keeps.

Each seed has a key K of its own, derived from two random halves. O lies in the seed's *owner box*,
which only the root opens. S is shared among the nodes. K wraps the payload key, and that encrypts
the content. Heirs get O in pieces, and still need S from the nodes.

Invariants:

- A keyring can seal, find, hold and revoke. It opens no seed, and cannot erase one.
- A keyring holds neither the contact note nor the heirs' names in the clear.
- Without the keyring, the tags and guard keys of two seeds cannot be linked.
- A keyring finds no seed, and opens no settings, of a later epoch.
- A payload key encrypts one stream, and no block is handed on before it is authenticated.
- `combine` is the only place where shares become a secret.
- Nothing here touches the disk.

Read in this order: `phrase`, `keyring`, `payload`, `combine`, `personal`, `contact`,
`circle_boxes`, `choices`, `recovery_card`. The derivations are under "Keys" in docs/protocol.md.
"""
