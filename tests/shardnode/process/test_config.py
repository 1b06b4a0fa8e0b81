import pytest

from seedwire.errors import Invalid
from shardnode.process import config
from shardnode.rpc.fair_queue import Limits
from shardnode.storage.space import Quota

SHARED = """
[shared]
postgres_file = "postgres.txt"
s3_endpoint = "https://s3.example.org"
s3_bucket = "fragments"
s3_access_key = "acme"
rotate_every = "1h"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, environment=None, **flags):
        (tmp_path / "node.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return config.load(tmp_path, None, environment or {}, **flags)

    return load


def test_with_no_file_everything_has_its_default(tmp_path):
    settings = config.load(tmp_path, None, {})
    assert (settings.quota, settings.limits, settings.shared) == (Quota(), Limits(), None)
    assert settings.metrics_listen is None


def test_a_flag_beats_the_environment_which_beats_the_file(load):
    settings = load(
        "max_seeds = 1\nmax_gib = 1\nreserve_mib = 1\n[limits]\ncalls = 5",
        {
            "DEEPSEED_NODE_MAX_SEEDS": "2",
            "DEEPSEED_NODE_MAX_GIB": "2.5",
            "DEEPSEED_NODE_LIMITS_CALLS": "7",
            "DEEPSEED_NODE_RESERVE_MIB": "",
        },
        max_seeds=0,
    )
    assert settings.quota == Quota(0, 5 * 2**29, 2**20)
    assert settings.limits.calls == 7


def test_a_file_from_a_windows_editor_reads_the_same(load, tmp_path):
    settings = load(b'\xef\xbb\xbfnetwork = "net.json"\r\nshutdown_grace = "1m"\r\n')
    assert (settings.network, settings.shutdown_grace_ms) == (tmp_path / "net.json", 60_000)


def test_secrets_come_from_files_or_the_environment_and_never_print(load, tmp_path):
    (tmp_path / "postgres.txt").write_bytes(b"postgresql://node:hunter2@db/node\r\n")
    settings = load(SHARED, {"DEEPSEED_NODE_SHARED_S3_SECRET_KEY": "hunter3"})
    shared = settings.shared
    assert (shared.postgres, shared.s3_secret_key, shared.rotate_every_ms) == (
        "postgresql://node:hunter2@db/node",
        "hunter3",
        3_600_000,
    )
    assert "hunter" not in f"{settings!r} {shared!r}"


def test_an_overridden_secret_file_is_not_read(load):
    environment = {"DEEPSEED_NODE_WEBHOOK": "https://example.org/a"}
    assert load('webhook_file = "absent"', environment).webhook == "https://example.org/a"


@pytest.mark.parametrize(
    ("text", "environment", "message"),
    [
        ("max_seed = 1", {}, "no setting max_seed: did you mean max_seeds"),
        ("[limits]\ncall = 1", {}, "no setting limits.call: did you mean limits.calls"),
        ("[limits]\nmax_seeds = 1", {}, "move max_seeds above the first"),
        ("[storage]", {}, "no setting storage"),
        ("", {"DEEPSEED_NODE_LISTN": "hunter2"}, "did you mean DEEPSEED_NODE_LISTEN"),
        ("", {"DEEPSEED_NODE_MAX_GIB": "nan"}, "DEEPSEED_NODE_MAX_GIB must be a number"),
        ("max_seeds = true", {}, "max_seeds in .* must be a whole number"),
        ("max_seeds = 1.5", {}, "must be a whole number"),
        ("[limits]\ncalls = 0", {}, "from 1 to"),
        ("listen = 7400", {}, "must be text in quotes"),
        ('listen = "hunter2"', {}, "must be HOST:PORT"),
        ('listen = "a:99999"', {}, "must be HOST:PORT"),
        ('shutdown_grace = "hunter2"', {}, "must be a duration"),
        ('log_format = "xml"', {}, "must be text or json"),
        ('format = "deepseed.node-config.v2"', {}, "must be deepseed.node-config.v1"),
        ("\nwebhook = “hunter2”", {}, r"not valid TOML \(at line 2"),
        ('webhook = "hunter2"\nwebhook_file = "a"', {}, "both set"),
        ('webhook_file = "absent"', {}, "cannot read the webhook file"),
        ('[shared]\npostgres = "hunter2"', {}, "needs shared.s3_endpoint"),
        ("a = " + "[" * 5000, {}, "nested too deeply"),
        ("#" * 70_000, {}, "too large"),
        ("max_seeds = 1".encode("utf-16"), {}, "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_refused_by_name_and_its_value_is_not_quoted(load, text, environment, message):
    with pytest.raises(Invalid, match=message) as refusal:
        load(text, environment)
    assert "hunter2" not in str(refusal.value)


def test_a_named_file_must_exist(tmp_path):
    with pytest.raises(Invalid, match="cannot read the config file"):
        config.load(tmp_path, tmp_path / "absent.toml", {})
