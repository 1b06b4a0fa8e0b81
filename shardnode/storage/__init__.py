"""What a node keeps on its disk. `seeds` and `slots` end part 5 of the security core.

A database or a file system may keep deleted bytes. So all that a node stores of a seed is encrypted
under a key of that seed's own, and that key and the shares lie in fixed *slots* of a separate file.
To erase a seed is to overwrite its slots.

Invariants:

- Outside its slots, a kept seed shows only its id, tag, holders, due times, sizes, and the kinds,
  digests and places of its facts.
- A slot is synced before the transaction that fills it commits.
- A freed slot is overwritten after the commit, and before the node does anything else. After a
  crash, the next start does so.
"""
