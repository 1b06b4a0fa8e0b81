"""The audit log's leaves, its Merkle tree, and the checkpoints that witnesses cosign."""
