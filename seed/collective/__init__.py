"""Contributing to collective signals. Nothing here calls the collector's node.

`membership` has the pass and the log of consents, and `claiming` gets anchors from the issuers.
`contributing` and `withdrawing` post letters through a relay, by `line`, and `mail` follows them
up. `book` is what the host keeps of all this, and `budget` limits the person's loss of privacy.
"""
