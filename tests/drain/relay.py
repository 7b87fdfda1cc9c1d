"""A TCP relay that delays, holds back and routes. Like kube-proxy, it passes on a refusal or a
reset as a reset."""
import asyncio
import contextlib
import socket
import struct
import threading
from collections.abc import Callable

from support.ports import HOST, free_port


class _End(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, relay: "Relay", other: "_End | None") -> None:
        self.relay, self.is_client = relay, other is None
        self.other = other or _End(relay, self)
        self.ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport
        self.relay.ends.add(self)
        if self.is_client:
            self.dialing = asyncio.create_task(self._dial())

    async def _dial(self) -> None:
        self.transport.pause_reading()  # in connection_made(), asyncio would undo it
        try:
            await self.relay.loop.create_connection(lambda: self.other, HOST, self.relay.target)
            self.transport.resume_reading()
        except OSError:
            self.reset()

    def data_received(self, data: bytes) -> None:
        self.relay.pass_on(self, lambda: self.other.write(data), data)

    def eof_received(self) -> bool:
        self.relay.pass_on(self, self.other.write_eof)
        return True

    def connection_lost(self, error: Exception | None) -> None:
        self.relay.ends.discard(self)
        if error:
            self.relay.pass_on(self, self.other.reset)

    def write(self, data: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(data)

    def write_eof(self) -> None:
        self.ended = True
        with contextlib.suppress(OSError):
            self.transport.write_eof()
        if self.other.ended:
            self.transport.close()
            self.other.transport.close()

    def reset(self) -> None:
        if not self.transport.is_closing():
            self.transport.get_extra_info("socket").setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.transport.abort()


class Relay(contextlib.AbstractContextManager["Relay"]):
    """New connections to `address` go to the port `target`, which may be changed at any time."""

    def __init__(self, target: int, delay: float = 0) -> None:
        self.target, self._delay = target, delay
        self.ends: set[_End] = set()
        self.from_clients = bytearray()  # while holding
        self.from_servers = bytearray()
        self._held: list[Callable[[], None]] | None = None
        port = free_port()
        self.address = f"{HOST}:{port}"
        self.loop = asyncio.new_event_loop()
        self._listener = self.loop.run_until_complete(
            self.loop.create_server(lambda: _End(self, None), HOST, port))
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()

    def pass_on(self, source: _End, action: Callable[[], None], data: bytes = b"") -> None:
        if self._held is not None:
            (self.from_clients if source.is_client else self.from_servers).extend(data)
        if self._held is not None and not source.is_client:
            self._held.append(action)
        elif self._delay:
            self.loop.call_later(self._delay, action)
        else:
            action()

    def hold(self) -> None:
        """Keeps back what servers send."""
        self._held = []

    def release(self) -> None:
        def run() -> None:
            held, self._held = self._held or [], None
            for action in held:
                action()

        self.loop.call_soon_threadsafe(run)

    def __exit__(self, *exception: object) -> None:
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self._listener.close()
        for end in list(self.ends):
            end.reset()
        self.loop.run_until_complete(asyncio.sleep(0))
        self.loop.close()
