"""The `council` commands, which `group` puts together."""
