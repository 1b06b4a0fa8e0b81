"""How to install one of the package's optional extras."""

import shlex


def install_command(extra: str) -> str:
    """A command that installs what `extra` needs.

    It names the dependencies themselves. Deep Seed is not on PyPI, so a command that named it
    could fetch a stranger's package.
    """
    from importlib import metadata  # slow to import

    wanted = [
        requirement.strip()
        for requirement, _, marker in (
            line.partition(";") for line in metadata.requires("deepseed") or ()
        )
        if f"extra == '{extra}'" in marker.replace('"', "'")
    ]
    return shlex.join(["pip", "install", *wanted])
