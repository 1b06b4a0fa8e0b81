"""A person's profile: what is true of them, and not of one seed.

It is a set of signed statements under a key that follows from the phrase. `statements` says who may
sign which, and `fold` says which ones count. Nodes and hosts fold alike, so merging two copies is
folding their union. Two things always hold:

- The epoch only rises, because no `Office` is ever dropped.
- Each kind of statement has room of its own, and a keyring's have room for each epoch. So a stolen
  keyring displaces nothing but its own epoch's order to go dark, and that only with a newer one.
"""
