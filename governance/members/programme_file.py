"""Reading a programme from the TOML file that a council member writes."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from governance.rules.network.programme import EDGE_KINDS
from seedwire import documents, durations, files
from seedwire.errors import Invalid
from seedwire.limits import MIB
from seedwire.v1 import programme_pb2 as pb
from seedwire.v1.heirs_pb2 import PersonFile

T = TypeVar("T")

ProgrammeOption = Annotated[
    Path | None, typer.Option(help="A TOML file of the topics and cohorts of collective signals.")
]

_SHAPES = {
    "categories": pb.SHAPE_CATEGORY,
    "dimensions": pb.SHAPE_VECTOR,
    "topology": pb.SHAPE_TOPOLOGY,
}
_NOUNS = {str: "a text in quotes", bool: "true or false", list: "a list", dict: "a table"}


class _Table:
    """A misspelt key is an error: `sensitve` must not quietly leave a category exposed."""

    def __init__(self, where: str, values: Any, *allowed: str) -> None:
        if not isinstance(values, dict) or not values.keys() <= set(allowed):
            raise Invalid(f"{where} is a table with only these keys: {', '.join(allowed)}")
        self.where, self.values = where, values

    def get(self, key: str, kind: type[T], default: T | None = None) -> T:
        value = self.values.get(key, default)
        if not isinstance(value, kind):
            raise Invalid(f"{self.where} needs `{key}`, as {_NOUNS[kind]}")
        return value

    def names(self, key: str) -> list[str]:
        values = self.get(key, list, [])
        if not all(isinstance(value, str) for value in values):
            raise Invalid(f"`{key}` of {self.where} is a list of names in quotes")
        return values


def read(path: Path) -> pb.Programme:
    """An empty file is the empty programme, which ends collection."""
    try:
        document = tomllib.loads(files.read_text(path, MIB, "programme"))
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not TOML: {error}") from None
    if not document:
        return pb.Programme()
    top = _Table(str(path), document, "collector", "epoch", "cohorts", "topics")
    return pb.Programme(
        collector=top.get("collector", str),
        epoch_ms=durations.parse(top.get("epoch", str)),
        cohorts=[
            _cohort(name, each, path.parent) for name, each in top.get("cohorts", dict).items()
        ],
        topics=[_topic(name, each) for name, each in top.get("topics", dict).items()],
    )


def _cohort(name: str, values: Any, folder: Path) -> pb.Cohort:
    table = _Table(f"the cohort {name}", values, "sponsor", "probation")
    sponsor = documents.read(folder / table.get("sponsor", str), PersonFile).person
    probation = table.get("probation", bool, False)
    return pb.Cohort(name=name, sponsor_key=sponsor.signing_key, probation=probation)


def _topic(name: str, values: Any) -> pb.Topic:
    table = _Table(f"the topic {name}", values, *_SHAPES, "sensitive", "norm")
    shapes = [key for key in _SHAPES if table.values.get(key)]
    norm = table.values.get("norm", 0)
    if len(shapes) != 1 or not isinstance(norm, int | float) or abs(norm) > 1e300:
        raise Invalid(f"{table.where} needs one of {', '.join(_SHAPES)}; and `norm` is a number")
    cells = EDGE_KINDS if shapes == ["topology"] else table.names(shapes[0])
    sensitive = table.names("sensitive")
    return pb.Topic(
        name=name, shape=_SHAPES[shapes[0]], cells=cells, sensitive=sensitive, norm=norm
    )
