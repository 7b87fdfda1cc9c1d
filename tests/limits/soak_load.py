"""The soak's clients: mixed calls, of which some are cancelled, expire or lose their connection."""
import random
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any

import grpc

from drain.harness import OK, PROTO, STYLES, Fleet, Job, StockClient
from support.peer import MESSAGE_PREFIX, Peer, connect, reset
from support.process import PATIENCE_SECONDS

MESSAGES = 3
CALLS_PER_CHANNEL = 50  # on average


def size() -> int:
    """From a byte to a megabyte, mostly small."""
    return int(2 ** (20 * random.random() ** 2))


def job(**more: Any) -> Any:
    return Job(payload=bytes(size()), result_bytes=size(), **more)


def unary(stub: Any, **options: Any) -> None:
    request = job()
    assert len(stub.Unary(request, **options).payload) == request.result_bytes


def upload(stub: Any, **options: Any) -> None:
    assert stub.Upload((job() for _ in range(MESSAGES)), **options).sequence == MESSAGES


def download(stub: Any, **options: Any) -> None:
    assert len(list(stub.Download(job(results=MESSAGES), **options))) == MESSAGES


def chat(stub: Any, **options: Any) -> None:
    assert len(list(stub.Chat((job() for _ in range(MESSAGES)), **options))) == MESSAGES


def cancelled(stub: Any, **options: Any) -> None:
    endless = stub.Download(job(work_ms=1), **options)
    next(endless)
    assert endless.cancel()


def expired(stub: Any, **options: Any) -> None:
    endless = stub.Download(Job(work_ms=1), **options | {"timeout": 0.005})
    assert endless.code() == grpc.StatusCode.DEADLINE_EXCEEDED


KINDS: list[Callable[..., None]] = [unary] * 4 + [upload, download, chat, cancelled, expired]


class SoakLoad:
    """One thread's worth. It raises an error at the first call that ends as it should not."""

    def __init__(self, fleet: Fleet, address: str, pause: float) -> None:
        self._fleet, self._address, self._pause = fleet, address, pause
        self._context = fleet.tls.client_context() if fleet.tls else None
        self.counts: Counter[str] = Counter()

    def run(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._vanish()
            with StockClient(self._fleet, self._address).channel as channel:
                self.counts["connections"] += 1
                # A deadline must not pass while the channel connects.
                unary(PROTO.stub(channel, "OnLoop"), timeout=PATIENCE_SECONDS)
                for _ in range(random.randrange(2 * CALLS_PER_CHANNEL)):
                    if not stopping.wait(self._pause):
                        self._call(channel)

    def _call(self, channel: grpc.Channel) -> None:
        kind = random.choice(KINDS)
        kind(PROTO.stub(channel, random.choice(STYLES)), timeout=PATIENCE_SECONDS,
             metadata=[("note-bin", random.randbytes(size() % 2000))],
             compression=random.choice([None] * 3 + [grpc.Compression.Gzip]))
        self.counts[kind.__name__] += 1

    def _vanish(self) -> None:
        """Leaves a request half sent and a reply unread."""
        peer = Peer(connect(self._address, self._context))
        path = f"/drain.v1.{random.choice(STYLES)}/"
        peer.send_data(peer.open(path + "Upload"), MESSAGE_PREFIX.pack(0, size() + 1))
        peer.start(path + "Download", Job(result_bytes=size()).SerializeToString())
        assert peer.call(path + "Unary", b"").status == OK
        reset(peer.socket)
        self.counts["vanished"] += 1
