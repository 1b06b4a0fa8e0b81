"""Share repair: dealing a seed's shares anew, without rebuilding its key.

`scheduler` finds the seeds that are due, by this node's own `policy`. A *move* then has the four
steps of "Moves" in docs/protocol-nodes.md: the `coordinator` signs an order; t holders each reshare
their share (`dealer`); each next holder combines its sub-shares (`receiver`) and, if it must,
`rebuild`s its fragment; and all their signatures make the certificate. Old shares are dropped only
on seeing that, in `shardnode.custody.record`. If a holder is out of reach, the signatures of the
rest make a partial certificate, for which nothing is dropped. `misses` notes who failed an order.
Small seeds move in groups, which share their calls and commits: see `errands`.

A holder that has lost its share needs no move: by `recovery`, t others rebuild it, under `masks`.
`uncertified` finds the lost shares whose certificate has yet to come.
Apart from all this, `scrub` reads back what is stored, and has damage repaired.

The rules are in `governance.rules.seeds.generations`, and the arithmetic in
`seedwire.crypto.sharing`. Threads of `shardnode.process.runtime` run the scheduler and the scrub.
"""
