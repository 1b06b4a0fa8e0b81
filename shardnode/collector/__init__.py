"""The collector: the role in which a node gathers scent trails and publishes their residue."""
