"""A stock client that keeps calling while others misbehave."""
import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from drain.harness import STYLES, Fleet, Job, StockClient
from support.process import wait_until

PAUSE_SECONDS = 0.002
SIZES = [0, 1000, 200_000]
NEW_CONNECTION_EVERY = 11


class Honest(contextlib.AbstractContextManager["Honest"]):
    """On exit it raises the error of a call that failed. It retries none."""

    def __init__(self, fleet: Fleet, address: str, reconnects: bool = True) -> None:
        self.calls = 0
        self._stopping = threading.Event()
        self._thread = ThreadPoolExecutor(1)
        self._outcome = self._thread.submit(self._keep_calling, fleet, address, reconnects)
        self.wait_calls(len(STYLES))

    def _keep_calling(self, fleet: Fleet, address: str, reconnects: bool) -> None:
        lasting = StockClient(fleet, address)
        with lasting.channel:
            for size, style in itertools.cycle(itertools.product(SIZES, STYLES)):
                if self._stopping.wait(PAUSE_SECONDS):
                    return
                if reconnects and self.calls % NEW_CONNECTION_EVERY == NEW_CONNECTION_EVERY - 1:
                    fresh = StockClient(fleet, address)
                    with fresh.channel:
                        self._call(fresh, style, size)
                else:
                    self._call(lasting, style, size)

    def _call(self, client: StockClient, style: str, size: int) -> None:
        result = client.start(Job(payload=bytes(size), result_bytes=size), style=style).result()
        assert len(result.payload) == size
        self.calls += 1

    def wait_calls(self, more: int = NEW_CONNECTION_EVERY + 1) -> None:
        """Waits for `more` calls. By default that is at least one of each sort."""
        goal = self.calls + more
        wait_until(lambda: self.calls >= goal or self._outcome.done(), "the honest client's calls")
        if self._outcome.done():
            self._outcome.result()

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._thread.shutdown()
        self._outcome.result()
