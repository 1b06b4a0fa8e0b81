"""Memory items: their rows, consent, corrections, merging and forgetting."""
