"""Signatures, encryption and verifiable secret sharing. Part 1 of the security core.

A seed's key is derived from two halves. One lies in a box that only the recovery phrase opens. The
other is a scalar, shared t-of-n among nodes with Pedersen's scheme: each holder can check its share
against public commitments, which reveal nothing of the scalar. Holders can deal their shares on to
a new set of holders, and nobody learns the scalar on the way. The ciphers, signatures and curve
arithmetic are libsodium's and OpenSSL's. The sharing is our own.

Invariants:

- A signature covers its message's type and network, and a ciphertext is bound to a `context`.
  Neither can be replayed in another place.
- A signed message with an unknown field is refused, since that field might be a restriction.
- Every point and scalar from outside is checked before it is used.
- Keys and shares do not print, and no secret scalar is ever a Python integer.
- Nothing here combines shares into the secret. Only `seed.keys.combine` does, and a node never
  imports it.

Read in this order: `secret`, `signing`, `boxes`, `scalar`, `group`, `sharing`. docs/protocol.md and
docs/protocol-data.md define the same primitives.
"""
