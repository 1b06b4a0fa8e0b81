"""`deepseed memory extract`: claims from a conversation, by a program that the user names."""

import json
import shlex
import subprocess
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from seed.commands.memory.options import Agent, describe, document, file_text, opened
from seedwire import durations
from seedwire.cli.output import Report
from seedwire.errors import Invalid, Unavailable

commands = typer.Typer()


def _messages(path: Path) -> Any:
    text = file_text(path)
    try:
        parsed = json.loads(text)
    except (ValueError, RecursionError):
        try:
            parsed = [json.loads(line) for line in text.split("\n") if line.strip()]
        except (ValueError, RecursionError):
            raise Invalid(
                f'{path} is not JSON: give a list of {{"role": …, "content": …}}, or one a line'
            ) from None
    return parsed.get("messages", [parsed]) if isinstance(parsed, dict) else parsed


def _ask(command: str, timeout: int, prompt: str) -> str:
    """The prompt goes by standard input, since any user of the host can read arguments."""
    try:
        program, *arguments = shlex.split(command)
        done = subprocess.run(
            [program, *arguments],
            input=prompt.encode(),
            stdout=subprocess.PIPE,
            timeout=timeout / 1000,
            check=False,
        )
    except (ValueError, OSError):
        raise Invalid(
            "cannot run --model: name a program on the path, with its arguments"
        ) from None
    except subprocess.TimeoutExpired:
        raise Unavailable("the model did not answer in time: retry, or raise --timeout") from None
    if done.returncode:
        raise Unavailable(
            f"the model ended with status {done.returncode}. Nothing was stored: retry"
        )
    try:
        return done.stdout.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("the model's answer is not UTF-8. Nothing was stored: ask it again") from None


@commands.command()
def extract(
    ctx: typer.Context,
    messages: Annotated[Path, typer.Argument(help="JSON or JSON Lines, or - for standard input.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="A program, with its arguments, that reads a prompt and prints an answer."
        ),
    ] = None,
    prompt: Annotated[bool, typer.Option("--prompt", help="Only print the prompt.")] = False,
    answer: Annotated[Path | None, typer.Option(help="A model's answer to that prompt.")] = None,
    person: Annotated[str, typer.Option(help="The person's `name` in the messages.")] = "",
    source: Annotated[str, typer.Option(help="The conversation's name, for `forget`.")] = "",
    agent: Agent = "",
    audience: Annotated[
        list[str] | None, typer.Option(help="An agent that may recall them. Repeatable.")
    ] = None,
    sensitive: Annotated[bool, typer.Option("--sensitive", help="Recall needs consent.")] = False,
    timeout: Annotated[str, typer.Option(help="How long the model may take.")] = "5m",
) -> Report:
    """Have your own model draw claims from a conversation, check them, and store them."""
    if (model is not None) + prompt + (answer is not None) != 1:
        raise Invalid("give one of --model PROGRAM, --prompt and --answer FILE")
    memory, said = opened(ctx), _messages(messages)
    if prompt:
        text = memory.extraction_prompt(said, person=person, agent=agent)
        return document(ctx, {"prompt": text}, text, "give the model's answer with --answer FILE")
    ask = partial(_ask, model or "", durations.parse(timeout))
    items = memory.extract(
        said,
        model=ask if answer is None else lambda _: file_text(answer),
        person=person,
        source=source,
        agent=agent,
        audience=audience or (),
        sensitive=sensitive,
    )
    hint = "some contradict other items: see `deepseed memory list --disputed`"
    return Report(
        {"items": list(map(asdict, items))},
        list(map(describe, items)) or "nothing to remember",
        hint if any(item.disputed for item in items) else "",
    )
