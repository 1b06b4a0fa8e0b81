"""A Harm Spike, for the tests that need one."""


def spike(vault):
    return [vault.signal("coercion").spike for _ in range(3)]
