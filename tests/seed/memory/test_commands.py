"""The `deepseed memory` and `deepseed mcp` commands, against real node processes."""

import asyncio
import io
import json
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from conformance import Sandbox
from seed import Dormant, Vault
from seed.integrations.mcp import server
from seedwire.cli.main import run

COMMAND = str(Path(sys.executable).with_name("deepseed"))


@pytest.fixture(scope="module")
def net():
    with Sandbox(time_lock=0) as sandbox:
        yield sandbox


@pytest.fixture
def home(net, tmp_path):
    _, phrase = Vault.create(tmp_path / "home", network=net.network)
    (tmp_path / "phrase").write_text(phrase)
    return tmp_path / "home"


@pytest.fixture
def cli(home, capsys):
    def call(line, *more, status=0, plain=False):
        """Runs a `memory` command, unless the line begins with `/`."""
        words = line[1:].split() if line[0] == "/" else ["memory", *line.split()]
        options = ["--home", str(home)] + ([] if plain else ["--json"])
        code = run([*options, *words, *map(str, more)])
        printed = capsys.readouterr()
        assert code == status, printed
        return printed.out if plain else json.loads(printed.out)

    return call


def found(cli, *words):
    return [hit["text"] for hit in cli("recall", *words)["hits"]]


def test_the_life_cycle(cli, net, tmp_path):
    assert cli("status")["state"] == "unused"
    assert cli("seal", status=2)["error"]["code"] == "invalid"
    item = cli("remember", "Prefers mornings")
    assert [hit["id"] for hit in cli("recall mornings --limit 1")["hits"]] == [item["id"]]
    sealed = cli("seal")
    assert cli("recall mornings", status=7)["error"]["code"] == "dormant"
    cli("start")
    cli("remember", "Runs in the mornings")

    phrase = ("--phrase-file", tmp_path / "phrase")
    request = cli("/wake request", sealed["id"], *phrase)["request"]
    assert "quorum" in cli("wake", sealed["id"], *phrase, status=3)["error"]["gates"]
    net.approve(request)
    assert cli("wake", sealed["id"][:8], *phrase)["state"] == "live"
    assert len(found(cli, "mornings")) == 2

    checkpoint = cli("checkpoint")
    assert "would forget" in cli("forget --dry-run", item["id"], plain=True)
    assert len(found(cli, "mornings")) == 2
    gone = cli("forget", item["id"])
    assert {copy["seed"] for copy in gone["copies"]} == {sealed["id"], checkpoint["id"]}
    assert "Prefers" not in json.dumps(gone) and found(cli, "mornings") == ["Runs in the mornings"]
    cli("inspect", item["id"], status=6)


def test_text_from_stdin_never_reaches_the_terminal_as_control_codes(cli, monkeypatch):
    text = "evil \x1b[2J\nsecond line"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{text}\r\n".encode())))
    item = cli("remember -")
    assert item["text"] == text
    for line in ("recall evil", "list", f"inspect {item['id']}", f"retire {item['id']}"):
        shown = cli(line, plain=True)
        assert "evil \\x1b[2J\\nsecond" in shown and "\x1b" not in shown


def test_a_person_corrects_scopes_and_decides(cli):
    old = cli("remember", "Drinks coffee")["id"]
    assert cli("remember", "Never drinks coffee")["disputed"]
    assert len(cli("list --disputed")["items"]) == 2
    cli("resolve", old)
    new = cli("correct", old, "Drinks black coffee")["id"]
    cli("scope", new, status=2)
    cli("scope", new, "--sensitive", "--audience", "cook")
    assert cli("recall coffee --agent cook")["withheld"]
    cli("consent --agent cook")
    assert found(cli, "coffee", "--agent", "cook") == ["Drinks black coffee"]
    cli("consent --withdraw")
    assert found(cli, "coffee", "--agent", "cook") == []
    cli("renew", status=2)
    for line in ("renew --all", "rest", "rest --end"):
        cli(line)
    assert [token["scope"] for token in cli("consents")["consents"]] == [
        "sensitive",
        "renew",
        "rest",
    ]


def test_a_promotion_waits_for_a_person(cli):
    a, b, c = (
        cli("remember", text)["id"] for text in ("Ana was late", "Buses stall", "Leaves at 8")
    )
    lesson = ("--spine", "Give Ana time", "--why", "It avoids stress", "--trigger", "A trip")
    proposal = cli(f"promote {a} --kind move --rhymes-with {b} --changes {c}", *lesson)
    assert [each["spine"] for each in cli("proposals")["proposals"]] == ["Give [name] time"]
    assert "--yes" in cli("approve", proposal["id"], status=2)["error"]["message"]
    cli("approve --yes", proposal["id"])
    assert found(cli, "trip") == ["Give [name] time"]
    assert cli("provenance")["wasDerivedFrom"]
    cli("undo", proposal["id"])
    cli("reject", cli(f"summarise {a} {b} --text Delays")["id"])
    assert found(cli, "trip delays") == [] and cli("proposals")["proposals"] == []


def test_posture_and_observe_only_mode(cli):
    assert cli("/posture --observe")["observed_spikes"] == 0
    assert not any(cli("/signal coercion")["spike"] for _ in range(3))
    assert cli("/posture")["observed_spikes"] == 1
    assert cli("/posture --enforce")["observed_spikes"] is None


AGENT_TOOLS = {
    *("remember", "recall", "what_changed", "link", "posture", "extraction_prompt", "extract"),
    *("propose_merge", "propose_summary", "propose_retirement", "propose_promotion"),
    *(
        "knowtext",
        "knowtext_prompt",
        "knowtext_update",
        "cm2_create",
        "cm2_bubble",
        "cm2_rehydrate",
    ),
}


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


def test_a_model_remembers_recalls_and_proposes_over_stdio_until_a_spike(home):
    vault = Vault(home)
    vault.memory.remember("Tea is for the doctor only", audience="doctor")
    vault.memory.remember("Tea gives her hives", sensitive=True)

    async def converse():
        command = StdioServerParameters(command=COMMAND, args=["mcp", "--home", str(home)])
        async with Client(command) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == AGENT_TOOLS
            ids = [(await use(client, "remember", text=t))["id"] for t in ("Likes tea", "Bakes")]
            assert "no argument" in await use(client, "recall", query="tea", agent="doctor")
            recalled = await use(client, "recall", query="tea")
            assert [hit["text"] for hit in recalled["hits"]] == ["Likes tea"]
            assert recalled["withheld"]
            probe = await use(client, "remember", text="Tea never gives her hives", sensitive=True)
            assert not probe["disputed"]
            assert (await use(client, "remember", text=" ")).count("invalid: the text is empty")

            await use(client, "propose_summary", ids=ids, text="Homely")
            edges = {"came_from": ids[:1], "rhymes_with": ids[1], "changes": ids[1]}
            lesson = {"kind": "move", "spine": "Offer Ana tea", "why": "calm", "trigger": "stress"}
            await use(client, "propose_promotion", **edges, **lesson)
            waiting = vault.memory.consolidations.list("proposed")
            assert [record.proposer for record in waiting] == ["assistant"] * 2
            assert (await use(client, "recall", query="homely calm"))["hits"] == []
            assert "signal_harm" in await use(client, "signal_harm", kind="coercion")

            for _ in range(3):
                vault.signal("coercion")
            for tool, arguments in (("recall", {"query": "tea"}), ("remember", {"text": "x"})):
                assert "sealed, not empty" in await use(client, tool, **arguments)
            [seed_id] = [copy.seed for copy in vault.memory.status().copies]
            vault._host.events.incident("released", "", seed_id, seed=bytes.fromhex(seed_id))
            posture = await use(client, "posture")
            assert posture["ask_consent"] and posture["events"][0]["kind"] == "released"
            assert seed_id[:12] not in str(posture)

    asyncio.run(converse())


def test_a_model_can_signal_harm_if_the_host_allows_it(home):
    vault = Vault(home)
    vault.memory.remember("Likes tea")

    async def converse():
        async with Client(server(vault, allow_signal=True)) as client:
            return [await use(client, "signal_harm", kind="coercion") for _ in range(3)]

    assert [answer["spike"] for answer in asyncio.run(converse())] == [False, False, True]
    with pytest.raises(Dormant):
        vault.memory.items()
