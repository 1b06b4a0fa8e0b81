"""A node's alerts, at the operator's addresses."""

from seedwire.v1.node_pb2 import Alert
from shardnode.process.webhook import Webhook
from tests.support.kit import Seed
from tests.support.receivers import hanging, keep_to_loopback, mail_server, receiver, text_of

MORE = "Run `deepseed node status` for more."


def test_an_alert_goes_out_once_with_its_kind_and_no_identifier(world, tmp_path, monkeypatch):
    keep_to_loopback(monkeypatch)
    with (
        receiver() as (url, posts),
        mail_server() as (mail, inbox),
        Webhook(f"{url}/hook?token=1\n{mail}", tmp_path) as hook,
    ):
        world.nodes["node1"].core.alerts.listeners.append(hook.notify)
        world.crash("node5")
        world.run(3)
        world.motions.move("co", "About Ada.", pause={"role": "ROLE_CO"})
        assert hook.wait(30)
    texts = {
        "entropy_decay": f"Deep Seed alert: the spread over legal regimes has fallen. {MORE}",
        "protection_pause": f"Deep Seed alert: an Ombud has issued a Protection Pause. {MORE}",
    }
    assert list(posts.queue) == [
        ("/hook?token=1", {"kind": k, "text": t}) for k, t in texts.items()
    ]
    assert list(map(text_of, inbox.queue)) == list(texts.values())


def test_a_restart_repeats_no_alert_and_one_that_returns_is_news(world, tmp_path):
    alert = Alert(kind="clock", message="It is off.")
    with receiver() as (url, posts):
        for _ in range(2):
            with Webhook(url, tmp_path, world.clock) as hook:
                hook.notify(alert)
                assert hook.wait(30) and posts.qsize() == 1
        with Webhook(url, tmp_path, world.clock) as hook:
            hook.review([])
            world.time += 3_600_000
            hook.notify(alert)
            assert hook.wait(30) and posts.qsize() == 2


def test_a_hung_receiver_delays_no_node(world, tmp_path, caplog):
    seed = Seed(world)
    with hanging() as (url, posts), Webhook(url, tmp_path) as hook:
        alerts = world.nodes["node1"].core.alerts
        alerts.listeners.append(hook.notify)
        alerts.incident("bit_rot", "The first.")
        posts.get(timeout=30)
        for number in range(100):
            alerts.incident("bit_rot", str(number))
        assert seed.vault.erase(seed.id, seed.phrase).complete
        assert "webhook" not in caplog.text  # so all that came before the first time-out


def test_the_log_has_a_refusals_status_and_not_the_address(tmp_path, caplog):
    with (
        receiver(iter([400, 200]).__next__) as (url, _),
        Webhook(f"{url}/secret", tmp_path) as hook,
    ):
        hook.notify(Alert(kind="clock"))
        assert hook.wait(30)
    assert "status 400" in caplog.text and "secret" not in caplog.text
