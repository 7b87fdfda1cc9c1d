"""The frames of floods, made as bytes so that Python can outrun a server."""
import itertools
import struct
import time
from collections.abc import Callable, Iterator

import hpack
from hyperframe import frame as frames

from limits.subject import CANCEL, UNARY
from support.peer import Peer, framed
from support.process import PATIENCE_SECONDS

DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS, PING = 0, 1, 2, 3, 4, 6
WINDOW_UPDATE, CONTINUATION, UNKNOWN = 8, 9, 0xF0
END_STREAM = ACK = 1
END_HEADERS = 4
NEWEST_ENTRY = b"\xbe"  # of HPACK's table
BATCH = 2000

# Gives the frames of one step of a flood, for a stream id that has not been used.
Step = Callable[[int], bytes]


def frame(kind: int, stream: int = 0, payload: bytes = b"", flags: int = 0) -> bytes:
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


def number(value: int) -> bytes:
    return struct.pack(">I", value)


def header_block(path: str = UNARY, *extra: tuple[str, str]) -> bytes:
    """It refers to nothing that was sent before, so it can be sent any number of times."""
    fields = [(":method", "POST"), (":scheme", "http"), (":path", path), (":authority", "a"),
              ("content-type", "application/grpc"), *extra]
    return bytes(hpack.Encoder().encode(fields, huffman=False))


REQUEST = header_block()
MALFORMED = header_block(UNARY, ("Upper-Case", "is forbidden"))


def whole_call(stream: int, block: bytes = REQUEST, message: bytes = b"") -> bytes:
    return (frame(HEADERS, stream, block, END_HEADERS)
            + frame(DATA, stream, framed(message), END_STREAM))


def silent_call(stream: int, block: bytes = REQUEST) -> bytes:
    """Its request never comes."""
    return frame(HEADERS, stream, block, END_HEADERS)


def cancellation(stream: int) -> bytes:
    return frame(RST_STREAM, stream, number(CANCEL))


def expanding_headers(stream: int) -> bytes:
    """One frame of 16 KB that stands for 48 MB: a field of 4 KB, and then references to it."""
    block = header_block(UNARY, ("x", "x" * 4000)) + NEWEST_ENTRY * 12000
    return silent_call(stream, block)


def batches(step: Step, size: int = BATCH, first: int = 3) -> Iterator[bytes]:
    for start in itertools.count(first, 2 * size):
        yield b"".join(map(step, range(start, start + 2 * size, 2)))


def complaint(client: Peer) -> frames.GoAwayFrame | None:
    return next((goaway for goaway in client.goaways if goaway.error_code), None)


def pour(client: Peer, source: Iterator[bytes]) -> frames.GoAwayFrame:
    """Sends until the server complains, and then waits for it to close the connection."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (complaint(client) or client.closed or client.was_reset):
        assert time.monotonic() < deadline, "the server puts up with it"
        client.send(next(source))
        while not client.closed and client.read(timeout=0):
            pass
    client.wait_closed()
    client.close()
    goaway = complaint(client)
    assert goaway, "the server closed without saying why"
    return goaway
