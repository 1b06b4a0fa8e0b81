"""A process that lives through a read-only disk writes again once the disk is mended."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from seed.home.catalogue import Catalogue
from tests.seed.host import disk
from tests.seed.host.crashes import NO_MOUNTS


def test_a_catalogue_that_was_only_read_meanwhile(tmp_path):
    def live_through():
        with ExitStack() as stack:
            try:
                stack.enter_context(disk.mounted(tmp_path))
            except OSError:
                pytest.skip(NO_MOUNTS)
            catalogue = Catalogue(tmp_path / "catalogue.db")
            stack.callback(catalogue.close)
            catalogue.set("count", 1)
            catalogue.close()
            disk.make_read_only(tmp_path)
            meanwhile = catalogue.setting("count")
            disk.mend(tmp_path)
            catalogue.set("count", 2)
            return meanwhile, catalogue.setting("count")

    with ThreadPoolExecutor(1) as thread:  # the mount is that thread's alone
        assert thread.submit(live_through).result() == (1, 2)
