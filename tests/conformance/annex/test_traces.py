"""The search for identifiers finds each form of one, and its control notices a wrong place."""

import base64
from types import SimpleNamespace

import pytest

from conformance.annex import traces

pytestmark = pytest.mark.quick

MARK = b"\xfb\xff'" + bytes(range(200, 229))


@pytest.mark.parametrize("before", [b"", b"a", b'a"'])
@pytest.mark.parametrize(
    "written",
    [
        bytes,
        lambda data: data.hex().encode(),
        lambda data: data.hex().upper().encode(),
        lambda data: repr(data).encode(),
        base64.b64encode,
        base64.urlsafe_b64encode,
    ],
)
def test_a_mark_is_found_anywhere_in_a_longer_text(written, before):
    marks = {"there": MARK, "absent": MARK[::-1]}
    assert traces.found(marks, [b"other", written(before + MARK + b"after")]) == ["there"]


def test_a_folder_without_its_nodes_key_does_not_count_as_searched(tmp_path):
    nodes = {name: SimpleNamespace(signing_key=name.encode() * 8) for name in ("node1", "node2")}
    rig = SimpleNamespace(
        cluster=SimpleNamespace(data_dir=tmp_path.joinpath),
        network=SimpleNamespace(charter=SimpleNamespace(nodes=nodes)),
    )
    (tmp_path / "node1/deep").mkdir(parents=True)
    (tmp_path / "node1/deep/file").write_bytes(nodes["node1"].signing_key + MARK)
    assert traces.on_disks(rig, list(nodes), {"mark": MARK}) == (["mark"], 1)
