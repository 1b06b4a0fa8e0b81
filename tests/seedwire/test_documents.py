import pytest

from seedwire import documents
from seedwire.errors import Invalid
from seedwire.v1.files_pb2 import InvitationFile, TicketFile

TEXT = documents.dumps(TicketFile(seed_id=b"secret"))


def test_a_document_comes_back():
    assert documents.loads(TEXT, TicketFile, "it").seed_id == b"secret"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[]", "not a Deep Seed"),
        ("[" * 100_000, "not a Deep Seed"),
        (TEXT[:-4], "damaged"),
        (TEXT.replace("seed_id", "unknown"), "damaged"),
        (TEXT.replace(".v1", ".v2"), "upgrade"),
        (documents.dumps(InvitationFile()), "has the format"),
    ],
    ids=range(6),
)
def test_an_error_says_what_is_wrong_and_quotes_nothing(text, advice):
    with pytest.raises(Invalid, match=advice) as error:
        documents.loads(text, TicketFile, "it")
    assert "c2VjcmV0" not in str(error.value)


def test_a_file_is_private_and_never_replaced(tmp_path):
    documents.write(tmp_path / "ticket", TicketFile(seed_id=b"secret"))
    with pytest.raises(Invalid):
        documents.write(tmp_path / "ticket", TicketFile())
    assert (tmp_path / "ticket").read_text() == TEXT
    assert (tmp_path / "ticket").stat().st_mode & 0o777 == 0o600
