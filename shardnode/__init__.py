"""The shard node. It holds one share and one fragment of a seed, and enforces the gates."""
