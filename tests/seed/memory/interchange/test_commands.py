"""Import, export, Knowtext and CM-2, from the command line and over MCP."""

import asyncio
import io
import json
import re

import pytest
from mcp import Client

from seed.integrations.mcp import server
from seedwire.cli.main import run
from tests.support.samples import SAMPLES


@pytest.fixture
def vault(tmp_path, world):
    made, _ = world.enrol()
    yield made
    made.close()


@pytest.fixture
def cli(vault, capsys, monkeypatch):
    monkeypatch.setattr("seed.commands.memory.options.open_vault", lambda _: vault)

    def call(line, *more, status=0, plain=False):
        code = run([*([] if plain else ["--json"]), "memory", *line.split(), *map(str, more)])
        printed = capsys.readouterr()
        assert code == status, printed
        return printed.out + printed.err if plain else json.loads(printed.out)

    return call


def test_import_export_and_forget(cli, vault, tmp_path, monkeypatch):
    monkeypatch.chdir(SAMPLES)
    assert "would import 2 (claude-code)" in cli("import transcript.jsonl --dry-run", plain=True)
    result = cli("import transcript.jsonl")
    assert result["imported"] == 2
    assert result["skipped"][0] == {"where": "line 1", "reason": "not a message", "count": 1}
    assert cli("sources") == {"sources": {result["source"]: 2}}
    assert cli("export -o", tmp_path / "a.jsonl")["items"] == 2
    assert cli("export", plain=True) == cli("export")["text"] == (tmp_path / "a.jsonl").read_text()
    assert len(cli("forget --source transcript.jsonl")["items"]) == 2
    assert cli("import absent", status=2)["error"]["code"] == "invalid"


def test_no_control_code_reaches_the_terminal(cli, file):
    code = "\x1b]0;x\x07\x9b\u202e"
    file(f"a{code}.md", f"Kiln {code}"), file(f"b{code}.eo", code), file(f"c{code}.png", "")
    file("k.txt", f"KNOWTEXT SCHEMA VERSION: 1.1\nIdentity: Kiln {code}")
    folder = file(
        "t.eo", (SAMPLES / "thought.eo").read_text().replace("Kilns", f"Kiln {code}")
    ).parent
    printed = [cli("import", folder, "--source", code, plain=True)]
    for line in (
        *("recall kiln", "list", "sources", "export", "export --format markdown"),
        *("knowtext show", "knowtext prompt", "cm2 list", "cm2 rehydrate", "cm2 quarantine"),
        "cm2 history 3f2b",
    ):
        printed.append(cli(line, plain=True))
    for text in printed:
        assert "0;x" in text and not re.search("[\x1b\x07\x9b\u202e]", text)


def test_knowtext_by_hand(cli, monkeypatch):
    assert "Growth Edges" in cli("knowtext prompt --mode Personal")["text"]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"Identity: A\tpotter")))
    assert cli("knowtext update -")["imported"] == 1
    assert cli("knowtext show", plain=True).endswith("Identity:\nA\tpotter\n")


def test_a_persons_acts_on_objects(cli, world, tmp_path):
    bubble, made = cli("cm2 bubble Glazes")["uuid"], cli("cm2 create One")["uuid"]
    cli("cm2 place", bubble, made[:8]), cli("cm2 mark draft", made)
    world.run(1)
    assert cli("cm2 revise", made, "Two")["updated_at"]
    assert [hit["text"] for hit in cli("recall two --bubble", bubble)["hits"]] == ["Two"]
    assert "were left out" in cli("export", plain=True)
    assert cli("cm2 save-as --all", tmp_path / "out", status=3)["error"]["gates"] == ["govern"]
    cli("cm2 govern", status=2), cli("cm2 govern --context", made)
    cli("cm2 save-as", tmp_path / "out", made)
    assert len(list((tmp_path / "out").glob(f"{made}*.eo"))) == 2
    assert f"# ABSENT {made}: over budget" in cli("cm2 rehydrate --max-chars 9", bubble, plain=True)
    assert cli("cm2 tear-down") == {"expunged": 0}
    assert cli("cm2 tear-down --governed")["expunged"] and cli("cm2 list") == {"artefacts": []}


def test_a_model_keeps_knowtext_and_objects_over_mcp(vault):
    vault.memory.knowtext.update("Sensitive Topics: Her father")
    vault.memory.scope(vault.memory.items()[0].id, sensitive=True)

    async def converse():
        async with Client(server(vault)) as client:

            async def use(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            (message,) = (await client.get_prompt("update_knowtext")).messages
            assert "knowtext_update" in message.content.text
            prompt = (await use("knowtext_prompt", modes=["research"]))["prompt"]
            assert "Open Calculations" in prompt and "father" not in prompt
            result = await use(
                "knowtext_update", answer="Identity: A potter\nSensitive Topics: None"
            )
            assert (result["revised"], len(result["skipped"])) == (1, 1)
            assert (await use("knowtext"))["document"].endswith("Identity:\nA potter\n")

            bubble = (await use("cm2_bubble", title="Glazes"))["uuid"]
            made = (await use("cm2_create", body="Celadon", bubble=bubble))["uuid"]
            assert len((await use("recall", query="celadon", bubble=bubble))["hits"]) == 1
            vault.memory.scope(vault.memory.cm2.history(made)[0].item, audience=["doctor"])
            found = await use("cm2_rehydrate", bubble=bubble)
            assert found["absent"][made] == "withheld" and "Celadon" not in str(found)

            vault.memory.go_dark()
            for tool in ("knowtext", "cm2_rehydrate"):
                assert "sealed, not empty" in await use(tool)

    asyncio.run(converse())
