"""What the node believes of an S3 store, and whom it speaks to. These need no real server."""

from dataclasses import replace

import pytest

from conformance import founding
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MIB
from shardnode.scale.bucket import Bucket, BucketDisk
from shardnode.scale.keyring import Keyring
from shardnode.scale.settings import Shared
from tests.shardnode.scale.mock_s3 import MockS3, error, page

pytestmark = pytest.mark.quick

NODE = founding.new_node(1, "node1.invalid:1", "node1.invalid:2")


@pytest.fixture
def store():
    server = MockS3()
    yield server
    server.close()


@pytest.fixture
def other():
    server = MockS3()
    yield server
    server.close()


def bucket_at(store, **changes):
    shared = Shared("host=127.0.0.1", store.url, "fragments", "ours", "hunter2")
    return Bucket(replace(shared, **changes), NODE)


def test_the_stores_own_word_shows_that_an_object_is_absent(store):
    bucket = bucket_at(store)
    bucket.put("empty", b"")
    assert (bucket.get("empty"), bucket.get("absent"), bucket.names("keys/")) == (b"", None, [])
    with pytest.raises(Corrupt, match="lacks the key"):
        Keyring(bucket, NODE).fetch("keys/0")


@pytest.mark.parametrize(
    "answer", [page(404), (404, b"", {}), error(404, "NoSuchBucket"), page(200), (200, b"", {})]
)
def test_no_other_answer_reads_as_a_lost_key_a_rotten_fragment_or_an_empty_bucket(store, answer):
    bucket = bucket_at(store)
    keyring, disk = Keyring(bucket, NODE), BucketDisk(bucket, None)
    name, key = keyring.make()
    disk.write("fragments/a", 0, b"piece")
    store.instead["GET"] = answer
    for ask in lambda: keyring.fetch(name), lambda: disk.read("fragments/a", 0, 5), keyring.names:
        with pytest.raises(Unavailable, match="check that it is up"):
            ask()
    store.instead.clear()
    assert keyring.fetch(name).reveal() == key.reveal()


@pytest.mark.parametrize(
    "answer",
    [
        page(404),
        page(200),
        (200, b"<DeleteResult><Deleted><Key>a</Key></Deleted></DeleteResult>", {}),
    ],
)
def test_a_key_that_is_still_there_does_not_count_as_destroyed(store, answer):
    keyring = Keyring(bucket_at(store), NODE)
    name, _ = keyring.make()
    store.instead["POST"] = answer
    with pytest.raises(Unavailable):
        keyring.destroy([name])
    store.instead.clear()
    keyring.destroy([name])
    assert keyring.names() == []


def test_a_transfer_that_breaks_off_is_not_taken_for_the_object(store):
    store.instead["GET"] = 200, b"half", {"ETag": '"1"', "Content-Length": 8}
    with pytest.raises(Unavailable):
        bucket_at(store).get("anything")


def test_an_object_of_any_size_is_read_only_so_far(store):
    store.handle_error = lambda *_: None  # the node hangs up on it
    store.instead["GET"] = 200, bytes(32 * MIB), {"ETag": '"1"'}
    assert 2 * MIB <= len(bucket_at(store).get("anything")) < 4 * MIB


@pytest.mark.parametrize(
    "answer", [error(404, "NoSuchKey"), error(404, "NoSuchVersion"), error(501, "NotImplemented")]
)
def test_a_store_that_gives_version_ids_and_keeps_no_versions_is_used(store, answer):
    store.old_version = answer
    keyring = Keyring(bucket_at(store), NODE)
    name, _ = keyring.make()
    assert keyring.names() == [name]
    keyring.destroy([name])
    assert store.objects == {}


@pytest.mark.parametrize(
    ("answer", "refusal"),
    [
        ((200, b"", {"ETag": '"1"'}), Invalid),
        (error(403, "AccessDenied"), Invalid),
        (page(404), Unavailable),
    ],
)
def test_while_a_deleted_version_may_be_there_no_key_is_made_or_destroyed(store, answer, refusal):
    keyring = Keyring(bucket_at(store), NODE)
    name, _ = keyring.make()
    store.old_version = answer
    for act in keyring.make, lambda: keyring.destroy([name]):
        with pytest.raises(refusal):
            act()
    assert keyring.names() == [name]


@pytest.fixture
def proxied(other, monkeypatch):
    """An environment in which every variable for a proxy names `other`."""
    for name in "http_proxy", "https_proxy", "all_proxy", "aws_proxy_url":
        monkeypatch.setenv(name, other.url)
        monkeypatch.setenv(name.upper(), other.url)
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_no_proxy_is_taken_from_the_environment(store, other, proxied, host):
    bucket_at(store, s3_endpoint=f"http://{host}:{store.server_port}").put("a", b"")
    assert len(store.objects) == 1
    with pytest.raises(Unavailable):  # the mock has no TLS
        bucket_at(store, s3_endpoint=f"https://{host}:{store.server_port}").put("a", b"")
    # A thread of another library in this process may obey the variables too.
    assert not [
        each for each in other.heard if each.get("Host", "").endswith(f":{store.server_port}")
    ]


def test_the_configured_proxy_is_used(store, other, monkeypatch):
    for name in "NO_PROXY", "AWS_PROXY_EXCLUDES":
        monkeypatch.setenv(name, "127.0.0.1")
    bucket_at(store, s3_proxy=other.url.replace("//", "//ours:hunter2@")).put("a", b"")
    [headers] = other.heard
    assert headers["Proxy-Authorization"]
    assert store.heard == []


def test_s3_gets_the_configured_keys_whatever_the_environment_says(
    store, other, monkeypatch, tmp_path
):
    (tmp_path / "token").write_text("theirs")
    for name, value in {
        "ACCESS_KEY_ID": "theirs",
        "SECRET_ACCESS_KEY": "theirs",
        "SESSION_TOKEN": "theirs",
        "REGION": "theirs",
        "SKIP_SIGNATURE": "true",
        "ROLE_ARN": "theirs",
        "WEB_IDENTITY_TOKEN_FILE": str(tmp_path / "token"),
        "CONTAINER_AUTHORIZATION_TOKEN_FILE": str(tmp_path / "token"),
        "CONTAINER_CREDENTIALS_FULL_URI": other.url,
        "METADATA_ENDPOINT": other.url,
        "ENDPOINT": other.url,
        "ENDPOINT_URL": other.url,
        "ENDPOINT_URL_S3": other.url,
        "ENDPOINT_URL_STS": other.url,
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    store.instead["GET"] = page(403)
    with pytest.raises(Unavailable, match="refuses it"):
        bucket_at(store).get("anything")
    [headers] = store.heard  # and when refused, it looks for no others
    assert "Credential=ours/" in headers["Authorization"]
    assert "theirs" not in str(headers)
    assert other.heard == []
