import threading
import time
from contextlib import closing

import pytest

from seed import Invalid
from seedwire.v1.node_pb2 import Alert
from shardnode.process.webhook import Webhook
from tests.protocol.council.receiver import receiver


def test_an_alert_goes_out_once_with_its_kind_and_no_identifier(world):
    with receiver() as (url, posts), closing(Webhook(f"{url}/hook?token=1")) as hook:
        world.nodes["node1"].core.alerts.listeners.append(hook.notify)
        world.crash("node5")
        world.run(3)
        world.motions.move("co", "About Ada.", pause={"role": "ROLE_CO"})
        received = [posts.get(timeout=30) for _ in range(2)]
    more = "Run `deepseed node status` for more."
    assert [path for path, _ in received] == ["/hook?token=1"] * 2
    assert [body for _, body in received] == [
        {
            "kind": "entropy_decay",
            "text": f"Deep Seed alert: the spread over legal regimes has fallen. {more}",
        },
        {
            "kind": "protection_pause",
            "text": f"Deep Seed alert: an Ombud has issued a Protection Pause. {more}",
        },
    ]


def test_a_hung_receiver_never_blocks_the_node(caplog):
    release = threading.Event()
    with (
        receiver(lambda: release.wait(30) and 200) as (url, posts),
        closing(Webhook(f"{url}/secret")) as hook,
    ):
        hook.notify(Alert(kind="clock"))
        posts.get(timeout=30)
        started = time.monotonic()
        for _ in range(100):
            hook.notify(Alert(kind="clock"))
        assert time.monotonic() - started < 4  # less than one time-out
        release.set()
    assert "an alert was not sent" in caplog.text
    assert "secret" not in caplog.text


def test_a_failure_is_tried_again_and_a_redirect_is_not_followed():
    with receiver(iter([307, 200]).__next__) as (url, posts), closing(Webhook(url)) as hook:
        hook.notify(Alert(kind="clock"))
        assert [posts.get(timeout=30)[0] for _ in range(2)] == ["/", "/"]


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1/secret",
        "ftp://127.0.0.1/secret",
        "http:///secret",
        "http://127.0.0.1:port/secret",
        "http://127.0.0.1/a secret",
        "http://me:secret@127.0.0.1/",
        "http://127.0.0.1/secret" + "x" * 3000,
    ],
    ids=range(8),
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(Invalid) as refused:
        Webhook(url)
    assert "/secret" not in str(refused.value)
    assert ":secret" not in str(refused.value)
