"""The rules of a seed's life, as pure functions. Part 2 of the security core.

Nodes run no consensus. What a node knows of a seed is a set of signed *facts*, which clients and
peers bring in any order. The first is the *deed*: the seed's terms and holders. Two keys speak
about a seed. The *owner key* needs the recovery phrase, and can request a wake, renew and erase.
The *guard key* stays on the host, and can hold the seed shut and revoke requests, but never open or
erase it. A node answers each such *statement* with a signed *receipt*.

A wake needs shares from t of the n holders. Each holder decides alone, and releases its share only
when every *gate* is open. So a statement is *effective* once n-t+1 holders have it: too few are
left to reach t. Shares are dealt anew from time to time, in numbered *generations*, and a statement
must be effective in each generation that may still exist.

Invariants:

- No rule reads a clock, a disk or the network. The time is an argument.
- A `verify` function returns what it has checked, or raises.
- A lock or a hold runs on the node's odometer, its total running time, from when that node saw the
  fact. No date in a message and no change of a clock can shorten one. Only a retired guard's last
  time-lock is taken over from other holders, and only if t of them agree.
- Votes are counted over the people who may vote, never over the signatures that were sent.
- A hold, a revocation and an erasure need nobody's approval.
- An Ombud's finding of coercion binds the seed. No request, and no vote on one, gets round it.
- Every generation commits to the same secret, with the same t and n.

Read in this order: `deed`, `statements`, `guards`, `wake`, `votes`, `findings`, `gates` (with the
time-lock), `receipts`, `generations`, `retention`, `circles`, `notes`, `dormancy`, `evidence`.
"""
