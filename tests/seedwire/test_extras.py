import shlex
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from seedwire.extras import install_command

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize("extra", ["collective", "embeddings", "mcp", "models", "scale"])
def test_a_hint_installs_the_extras_own_requirements(extra):
    pip, install, *named = shlex.split(install_command(extra))
    assert (pip, install) == ("pip", "install")
    declared = PROJECT["optional-dependencies"][extra]
    assert set(map(Requirement, named)) == set(map(Requirement, declared))
