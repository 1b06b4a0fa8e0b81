"""The sign-off of the threat matrix, and each gate of the release check."""

import json
from dataclasses import replace

import pytest

from conformance.simulation.world import World
from governance import threats
from governance.members import report_file
from governance.rules.assurance.suite_report import MODES, TESTS
from seedwire import documents
from seedwire.v1.assurance_pb2 import MatrixApproval, SignOffFile
from seedwire.v1.council_pb2 import Assent
from tests.support.harness import fails, ok, text

CLASS_H = ("cc", "sc", "pc")
MATRIX = threats.digest(threats.matrix())


def sign(desk, *members):
    paths = [desk.new_path() for _ in members]
    for member, path in zip(members, paths, strict=True):
        options = "--key", desk.key(member), "--network", desk.fresh_network_file()
        ok("council", "sign-off", MATRIX.hex()[:12], *options, "-o", path)
    return paths


def by_hand(desk, key, body, network=None):
    signed = key.sign(body, network or desk.world.network.id)
    documents.write(path := desk.new_path(), SignOffFile(approval=signed))
    return path


def check(desk, sign_offs, report=None):
    options = "--network", desk.fresh_network_file(), "--report", report or desk.report()
    return "release-check", *sign_offs, *options


def shut(*arguments):
    return fails("refused", *check(*arguments))["gates"]


def test_class_h_and_a_whole_passing_report_release_with_no_node_up(desk):
    desk.world.route = lambda call: pytest.fail("a node was called")
    answer = ok(*check(desk, sign(desk, "co", "sc", "pc")))
    assert (answer["passed"], answer["signed_by"]) == (True, ["sc", "pc", "co"])
    assert answer["matrix"] == ok("council", "matrix")["matrix"]


@pytest.mark.parametrize("members", ["", "cc sc co", "cc pc co", "sc pc", "sc sc pc pc"])
def test_less_than_class_h_is_no_sign_off(desk, members):
    assert shut(desk, sign(desk, *members.split())) == ["sign_off"]


def test_a_member_counts_once_and_only_while_on_the_council(desk):
    motions, given = desk.world.motions, sign(desk, *CLASS_H)
    motions.amend(add_members=[motions.new_member("all", "cc", "sc", "pc").member])
    assert shut(desk, sign(desk, "all", "all", "all")) == ["sign_off"]
    assert ok(*check(desk, given))["passed"]
    motions.amend(remove_members=["sc"])
    assert shut(desk, given) == ["sign_off"]
    assert "has left the council" in text(*check(desk, given)).err


def test_a_sign_off_does_not_outlast_a_change_to_the_matrix(desk, monkeypatch):
    given, (first, *rest) = sign(desk, *CLASS_H), threats.matrix()
    monkeypatch.setattr(threats, "matrix", lambda: (replace(first, residual_risk=()), *rest))
    assert shut(desk, given) == ["sign_off"]
    assert "signs another matrix" in text(*check(desk, given)).err


def test_the_digest_covers_what_a_control_says_and_not_where_its_test_is():
    first, *rest = threats.matrix()

    def digest_with(**change):
        controls = replace(first.controls[0], **change), *first.controls[1:]
        return threats.digest((replace(first, controls=controls), *rest))

    assert digest_with(test="tests/elsewhere.py::test_it") == MATRIX
    assert digest_with(says="Nothing stops them.") != MATRIX


def test_a_signature_for_another_network_purpose_or_key_is_corrupt(desk, tmp_path_factory):
    others, key = sign(desk, "sc", "pc"), desk.world.council["cc"].signing
    stranger = desk.world.motions.new_member("stranger", "cc").signing
    body = MatrixApproval(matrix=MATRIX, member_key=key.public)
    assert ok(*check(desk, [*others, by_hand(desk, key, body)]))["passed"]
    same_bytes = Assent(motion=MATRIX, member_key=key.public)
    assert same_bytes.SerializeToString() == body.SerializeToString()
    for path in [
        by_hand(desk, key, body, World(tmp_path_factory.mktemp("other")).network.id),
        by_hand(desk, key, same_bytes),
        by_hand(desk, stranger, body),
        by_hand(desk, stranger, MatrixApproval(matrix=MATRIX, member_key=stranger.public)),
    ]:
        assert str(path) in fails("corrupt", *check(desk, [*others, path]))["message"]


def test_each_flaw_of_a_report_shuts_its_own_gate(desk):
    given = sign(desk, *CLASS_H)
    assert shut(desk, given, desk.report(version="0.0.1")) == ["version"]
    for test in zip(TESTS, MODES * 5, strict=True):
        assert shut(desk, given, desk.report(without=[test])) == ["complete"]
        assert shut(desk, given, desk.report(failing=[test])) == ["passed"]
    assert shut(desk, [], desk.report(tests=(), version="")) == ["sign_off", "version", "complete"]


def test_a_verdict_that_was_edited_is_not_believed(desk):
    report = desk.report(failing=[("erasure_finality", "strict")])
    report.write_text(report.read_text().replace('"passed": false', '"passed": true'))
    assert "do not follow" in desk.invalid(*check(desk, sign(desk, *CLASS_H), report))


def test_a_report_must_have_this_releases_vectors(desk):
    given = sign(desk, *CLASS_H)
    *others, test = report_file.read(desk.report(failing=[("erasure_finality", "strict")])).tests
    *passed, failed = test.vectors
    mended = replace(failed, observed=failed.expected)

    def gates(*vectors, **fields):
        edited = replace(test, vectors=vectors, **fields)
        return shut(desk, given, desk.report(tests=(*others, edited)))

    assert gates(*passed) == ["vectors"]
    assert gates(*passed, passed[0]) == ["vectors"]
    assert gates(*passed, replace(failed, expected={"a": 1}, observed={"a": 1})) == ["vectors"]
    assert gates(*passed, replace(mended, given={"another": 1})) == ["vectors"]
    assert gates(*passed, mended, name="../unknown") == ["complete", "vectors"]
    assert gates(error="node1 did not start") == ["passed"]


def test_a_pragmatic_run_cannot_be_passed_off_as_strict(desk):
    ran = [test for test in report_file.read(desk.report()).tests if test.mode == "pragmatic"]
    report = desk.report(tests=(*ran, *(replace(test, mode="strict") for test in ran)))
    assert shut(desk, sign(desk, *CLASS_H), report) == ["vectors"]


def test_files_as_an_editor_saves_them(desk):
    given, report = sign(desk, *CLASS_H), desk.report()
    for path in [*given, report]:
        saved = json.dumps(json.loads(path.read_text()), indent=1).replace("\n", "\r\n")
        path.write_bytes(saved.encode("utf-8-sig"))
    assert ok(*check(desk, given, report))["passed"]
    assert "Check the path" in desk.invalid(*check(desk, [desk.key("cc")]))


def test_a_member_signs_only_the_matrix_that_they_read(desk):
    shown, path = ok("council", "matrix"), desk.new_path()
    options = "--key", desk.key("cc"), "-o", path
    other = bytes(each ^ 1 for each in MATRIX).hex()
    assert "another matrix" in desk.invalid("council", "sign-off", other, *options)
    desk.world.motions.new_member("stranger", "cc")
    outside = "--key", desk.key("stranger"), "-o", path
    assert "not on the council" in desk.invalid("council", "sign-off", shown["words"], *outside)
    assert not path.exists()
    assert ok("council", "sign-off", shown["words"].upper(), *options)["matrix"] == shown["matrix"]
