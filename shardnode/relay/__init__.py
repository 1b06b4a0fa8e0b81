"""The relay: the role of a node that shares neither operator nor regime with the collector.

It sees a participant's address and never an answer. `witness` vouches for the collector's keys and
releases, `issuing` gives out anchors, and `letterbox` holds and shuffles trails.
"""
