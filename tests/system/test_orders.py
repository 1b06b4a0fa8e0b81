"""Orders between real processes. The service makes no call of its own after it has remembered."""

from contextlib import ExitStack

import pytest

from seed import Vault, Vaults
from seed.memory_link import listener, ticker
from tests.support.harness import Person, until

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    monkeypatch.setattr(ticker, "TICK", 0.1)
    monkeypatch.setattr(listener, "IN_THE_THREAD_EVERY", 100)


def test_an_idle_program_goes_dark_at_a_panic_and_is_emptied_by_erase_all(net, tmp_path):
    device = Person(net, tmp_path)
    device.ok("keyring", "export", tmp_path / "keyring")
    with ExitStack() as stack:
        one = Vault.attach(tmp_path / "one", tmp_path / "keyring")
        many = stack.enter_context(Vaults(tmp_path / "many"))
        homes = [tmp_path / "one", many.home("ada")]
        for vault in (one, many.attach("ada", tmp_path / "keyring")):
            vault.memory.remember("Lives by the sea")
        one.close()
        one = stack.enter_context(Vault(homes[0]))  # a program that has restarted, and only waits
        assert device.ok("panic").items() >= {"spike": True, "effective": True}.items()
        until(lambda: not any(list(home.glob("memory/*.key")) for home in homes))
        one.memory.start()
        erased = device.ok("erase", "--all", "--yes", "--wait", "1m", *device.with_phrase)
        assert (erased["final"], erased["hosts"]) == (True, [])
        assert not any(
            list(home.glob("memory/*.db")) + list(home.glob("outbox/*")) for home in homes
        )
        assert {each["state"] for each in device.ok("list")["seeds"]} <= {"erased"}
