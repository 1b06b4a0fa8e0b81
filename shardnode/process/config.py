"""The operator's settings. A flag beats the environment, which beats the file."""

import difflib
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from seedwire import durations, files
from seedwire.errors import Invalid
from seedwire.limits import GIB, KIB, MIB
from shardnode.rpc.fair_queue import Limits
from shardnode.scale.settings import Shared
from shardnode.storage.space import Quota

FILE = "node.toml"
FORMAT = "deepseed.node-config.v1"
PREFIX = "DEEPSEED_NODE_"

Folder = Annotated[Path, typer.Argument(help="The node's data folder.", metavar="DIR")]
ConfigFile = Annotated[
    Path | None,
    typer.Option(
        "--config", envvar="DEEPSEED_CONFIG", help=f"The settings. Default: DIR/{FILE}, if any."
    ),
]

_MAX_FILE = 64 * KIB


@dataclass(frozen=True, repr=False)  # it holds secrets
class Config:
    network: Path | None = None
    listen: str | None = None
    peer_listen: str | None = None
    analyst_listen: str | None = None
    metrics_listen: str | None = None
    reach: str | None = None
    webhook: str | None = None
    log_format: str = "text"
    log_level: str = "info"
    shutdown_grace_ms: int = 2 * durations.SECOND
    max_seeds: int = Quota.seeds
    max_gib: float = Quota.fragment_bytes / GIB
    reserve_mib: int = Quota.reserve_bytes // MIB
    limits: Limits = Limits()  # noqa: RUF009
    shared: Shared | None = None

    @property
    def quota(self) -> Quota:
        return Quota(self.max_seeds, int(self.max_gib * GIB), self.reserve_mib * MIB)


def _text(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("text in quotes")
    return value


def _address(value: object) -> str:
    host, _, port = _text(value).rpartition(":")
    if not (host and port.isascii() and port.isdecimal() and 0 < int(port[:6]) < 2**16):
        raise ValueError("HOST:PORT")
    return _text(value)


def _duration(value: object) -> int:
    try:
        return durations.parse(_text(value))
    except (Invalid, ValueError):
        raise ValueError('a duration such as "30s" or "6h"') from None


def _number(kind: type[int] | type[float], least: int, most: int) -> Callable[[object], float]:
    def parse(value: object) -> float:
        try:
            if least <= (number := kind(str(value))) <= most:
                return number
        except ValueError:
            pass
        noun = "whole number" if kind is int else "number"
        raise ValueError(f"a {noun} from {least} to {most}")

    return parse


def _choice(*allowed: str) -> Callable[[object], str]:
    def parse(value: object) -> str:
        if value not in allowed:
            raise ValueError(" or ".join(allowed))
        return str(value)

    return parse


def _section(name: str, kind: Any) -> dict[str, Callable[[object], Any]]:
    count = _number(int, 1, 1_000_000)
    return {
        f"{name}.{each.name.removesuffix('_ms')}": (
            _duration if each.name.endswith("_ms") else count if each.type is int else _text
        )
        for each in fields(kind)
    }


_SECRETS = (
    "webhook",
    "shared.postgres",
    "shared.s3_access_key",
    "shared.s3_secret_key",
    "shared.s3_proxy",
)
KEYS: dict[str, Callable[[object], Any]] = {
    "format": _choice(FORMAT),
    "network": _text,
    **dict.fromkeys(
        ["listen", "peer_listen", "analyst_listen", "metrics_listen", "reach"], _address
    ),
    "webhook": _text,
    "log_format": _choice("text", "json"),
    "log_level": _choice("info", "warning", "error"),
    "shutdown_grace": _duration,
    "max_seeds": _number(int, 0, 2**62),
    "max_gib": _number(float, 0, 2**30),
    "reserve_mib": _number(int, 1, 256),
    **_section("limits", Limits),
    **_section("shared", Shared),
    **{f"{key}_file": _text for key in _SECRETS},
}
_VARIABLES = {PREFIX + key.replace(".", "_").upper(): key for key in KEYS}

_Setting = tuple[str, object, str]
"""The key, its value, and how an error points to it. No error quotes a value."""


def _unknown(name: str, known: Mapping[str, object], where: str) -> Invalid:
    # A top-level key that is typed below a [section] lands in that section.
    if (last := name.rpartition(".")[2]) in known:
        return Invalid(f"{where} has no setting {name}: move {last} above the first [section]")
    close = difflib.get_close_matches(name, known, 1, 0.75)
    advice = f"did you mean {close[0]}?" if close else "the operator's guide lists them all"
    return Invalid(f"{where} has no setting {name[:80]}: {advice}")


def _from_file(path: Path) -> Iterator[_Setting]:
    try:
        document = tomllib.loads(files.read_text(path, _MAX_FILE, "config file"))
    except ValueError as error:
        where = str(error).rpartition(" (")[2].removesuffix(")")[:40]
        raise Invalid(
            f"{path} is not valid TOML ({where}): give each key once, and text in straight quotes"
        ) from None
    except RecursionError:
        raise Invalid(f"{path} is nested too deeply to be a config file. Check the path") from None
    for name, entry in document.items():
        is_section = name in ("limits", "shared") and isinstance(entry, dict)
        pairs = {f"{name}.{k}": v for k, v in entry.items()} if is_section else {name: entry}
        for key, value in pairs.items():
            if key not in KEYS:
                raise _unknown(key, KEYS, f"{path}: a node")
            if isinstance(value, str) and (key == "network" or key.endswith("_file")):
                value = str(path.parent / value)
            yield key, value, f"{key} in {path}"


def _from_environment(environment: Mapping[str, str]) -> Iterator[_Setting]:
    for name, value in environment.items():
        if name.startswith(PREFIX) and name not in _VARIABLES:
            raise _unknown(name, _VARIABLES, "the environment: a node")
        if name in _VARIABLES and value:
            yield _VARIABLES[name], value, name


def _from_flags(flags: Mapping[str, object]) -> Iterator[_Setting]:
    for key, value in flags.items():
        if value is not None:
            yield key, str(value), "--" + key.replace("_", "-")


def _merged(*layers: Iterator[_Setting]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for layer in layers:
        sources: dict[str, str] = {}
        for key, value, source in layer:
            plain = key.removesuffix("_file")
            if plain in sources:
                raise Invalid(f"{sources[plain]} and {source} are both set: remove one")
            sources[plain] = source
            try:
                parsed = KEYS[key](value)
            except ValueError as wanted:
                raise Invalid(f"{source} must be {wanted}") from None
            values.pop(plain, None)
            values.pop(f"{plain}_file", None)
            values[key] = parsed
    for key in _SECRETS:
        if path := values.pop(f"{key}_file", None):
            values[key] = files.read_text(Path(path), _MAX_FILE, f"{key} file").strip()
    return {f"{key}_ms" if KEYS[key] is _duration else key: value for key, value in values.items()}


def _take(values: dict[str, Any], section: str) -> dict[str, Any]:
    keys = [key for key in values if key.startswith(f"{section}.")]
    return {key.partition(".")[2]: values.pop(key) for key in keys}


def load(
    folder: Path,
    path: Path | None = None,
    environment: Mapping[str, str] = os.environ,
    **flags: object,
) -> Config:
    if path is None and os.path.lexists(folder / FILE):
        path = folder / FILE
    values = _merged(
        _from_file(path) if path else iter(()), _from_environment(environment), _from_flags(flags)
    )
    values.pop("format", None)
    if "network" in values:
        values["network"] = Path(values["network"])
    values["limits"] = Limits(**_take(values, "limits"))
    if shared := _take(values, "shared"):
        for each in fields(Shared):
            if each.default is MISSING and each.name not in shared:
                raise Invalid(f"shared storage needs shared.{each.name}: set it")
        values["shared"] = Shared(**shared)
    return Config(**values)
