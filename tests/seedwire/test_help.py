import re

import pytest

from seedwire.cli import main
from seedwire.cli.listing import COMMANDS


def shown(capsys, *command):
    assert main.run([*command, "--help"]) == 0
    return capsys.readouterr().out


def test_every_command_is_listed_once_under_who_uses_it(capsys):
    page = shown(capsys)
    listed = re.findall(r"(?m)^  ([a-z-]+)  ", page.partition("Every day:")[2])
    assert listed[:3] == ["app", "init", "seal"] and sorted(listed) == sorted(COMMANDS)


@pytest.mark.parametrize("command", ["", "council", "memory", "memory cm2", "node", "wake"])
def test_no_summary_is_cut_short(capsys, command):
    listing = shown(capsys, *command.split()).partition("Options:")[2]
    assert listing and "..." not in listing


def test_a_nodes_installation_says_why_it_lacks_a_command(capsys, monkeypatch):
    monkeypatch.setitem(COMMANDS, "seal", "left_out.commands:seal")
    assert "\n  seal " not in shown(capsys)
    assert main.run(["seal", "notes.txt"]) == 2
    assert "is a node's, and has no `seal`" in capsys.readouterr().err
