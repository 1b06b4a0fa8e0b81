"""A node's part in tethers: it keeps a part of each lease, and gives it out until an order comes.

- A part lies only in a key slot, so destroying it is as real as destroying a seed's share.
- An order destroys it in the transaction that stores the order, whoever brought that.
- It is given only while the node is current, so a node that was down or was rolled back first hears
  of any order from its peers.
- An opening is on the disk before the part leaves.
"""
