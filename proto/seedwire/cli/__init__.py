"""The shell of the `deepseed` command. Each package registers its own commands."""
