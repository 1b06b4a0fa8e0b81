"""The threat matrix, the failure modes and the release check."""
