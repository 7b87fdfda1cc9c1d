"""Each flood runs beside an honest client, against a server whose memory is capped.

The client must have no failed call, and the server's peak must stay within its bound."""
import contextlib
import gzip
import resource
import time

import pytest

from drain.harness import OK, RESOURCE_EXHAUSTED, Job
from limits import floods
from limits.floods import batches, frame, number, pour, silent_call, whole_call
from limits.honest import Honest
from limits.subject import ENHANCE_YOUR_CALM, KIB, MIB, REFUSED_STREAM, UNARY, Subject, sanitized
from support.peer import FRAME_BYTES, MESSAGE_PREFIX, connect, framed
from support.process import PATIENCE_SECONDS, wait_until

BUDGET = 16 * MIB
# Beside the budget, a loop keeps up to 24 MiB of freed memory for its next calls.
BOUND = 64 * MIB
CAP = 2 * BOUND
MAX_MESSAGE = 4 * MIB
# A stream counts until its reset is sent, so a flood of them would meet that limit first.
ANY_STREAMS = ("--max-streams", 100_000)


@contextlib.contextmanager
def besieged(fleet, *flags, reconnects=True, aborted=0, **timings):
    subject = Subject(fleet, "--workers", 2, "--max-buffered", BUDGET, *flags, **timings)
    with Honest(fleet, subject.address, reconnects) as honest:
        before = subject.memory("VmRSS")
        if not sanitized():
            subject.cap_memory(CAP)
        yield subject, honest
        honest.wait_calls()
    growth = subject.memory("VmHWM") - before
    print(f"{honest.calls} honest calls; the peak was {growth / MIB:.1f} MiB above the start")
    assert sanitized() or growth < BOUND
    fleet.close()
    assert subject.stop().aborted == aborted
    assert "memory" not in subject.server.process.log


def rounds(honest):
    """Repeats a flood until the honest client has made calls in the midst of it."""
    goal, deadline = honest.calls + 6, time.monotonic() + PATIENCE_SECONDS
    while honest.calls < goal and time.monotonic() < deadline:
        yield


def flooder(fleet, subject, **options):
    """A client whose stream 1 is open."""
    client = fleet.raw(subject.address, **options)
    client.begin_chat()
    return client


RESETS, USELESS = "too many stream resets", "too many empty or useless frames"
RESET_FLOODS = {
    "sent": lambda stream: whole_call(stream) + floods.cancellation(stream),
    "provoked by headers": lambda stream: silent_call(stream, floods.MALFORMED),
    "provoked by a window": lambda stream: (
        silent_call(stream)
        + frame(floods.WINDOW_UPDATE, stream, number(2**31 - 1))),
}
FRAME_FLOODS = {
    "PING": (frame(floods.PING, 0, bytes(8)), "too_many_pings"),
    "PING ack": (frame(floods.PING, 0, bytes(8), floods.ACK), "too_many_pings"),
    "SETTINGS": (frame(floods.SETTINGS), "too many SETTINGS frames"),
    "RST_STREAM": (frame(floods.RST_STREAM, 1, number(0)), RESETS),
    "RST_STREAM unopened": (floods.cancellation(3), RESETS),
    "WINDOW_UPDATE": (frame(floods.WINDOW_UPDATE, 0, number(1)), "too many WINDOW_UPDATE frames"),
    "empty DATA": (frame(floods.DATA, 1), USELESS),
    "PRIORITY": (frame(floods.PRIORITY, 1, bytes(5)), USELESS),
    "unknown": (frame(floods.UNKNOWN), USELESS),
}


def assert_calmed(goaway, why):
    assert (goaway.error_code, goaway.additional_data.decode()) == (ENHANCE_YOUR_CALM, why)


@pytest.mark.parametrize("kind", FRAME_FLOODS)
def test_frames_that_carry_no_call(plain, kind):
    one, why = FRAME_FLOODS[kind]
    with besieged(plain) as (subject, honest):
        for _ in rounds(honest):
            assert_calmed(pour(flooder(plain, subject), batches(lambda _: one)), why)


@pytest.mark.parametrize("kind", RESET_FLOODS)
def test_resets(plain, kind):
    with besieged(plain, *ANY_STREAMS) as (subject, honest):
        for _ in rounds(honest):
            assert_calmed(pour(flooder(plain, subject), batches(RESET_FLOODS[kind])), RESETS)


@pytest.mark.parametrize("goaways", [1, 2])
@pytest.mark.parametrize("kind", ["sent", "provoked by headers"])
def test_resets_during_a_drain(plain, kind, goaways):
    """The one call that is aborted is the flooder's chat."""
    with besieged(plain, *ANY_STREAMS, aborted=1, quiet="200s",
                  max_redirect="300s") as (subject, honest):
        client = flooder(plain, subject, ack_pings=goaways == 2)
        subject.server.drain_until("redirect")
        client.wait_goaway(goaways)
        assert_calmed(pour(client, batches(RESET_FLOODS[kind])), RESETS)


@pytest.mark.parametrize("piece", [b"", b"\x00\x01x\x01x" * 3000], ids=["empty", "full"])
def test_a_header_block_that_never_ends(plain, piece):
    with besieged(plain) as (subject, honest):
        for _ in rounds(honest):
            client = flooder(plain, subject)
            client.send(frame(floods.HEADERS, 3, floods.REQUEST))
            goaway = pour(client, batches(lambda _: frame(floods.CONTINUATION, 3, piece), 10))
            assert goaway.error_code == ENHANCE_YOUR_CALM


def test_headers_that_hpack_expands(plain):
    with besieged(plain) as (subject, honest):
        for _ in rounds(honest):
            client = flooder(plain, subject)
            assert_calmed(pour(client, batches(floods.expanding_headers, 50)), RESETS)
            assert client.streams[3].reset == ENHANCE_YOUR_CALM


def test_many_streams_whose_headers_expand_to_just_below_the_limit(plain):
    """Unbounded, these 8 MB would hold 120 MB."""
    block = floods.header_block(UNARY, ("x", "x" * 4000)) + floods.NEWEST_ENTRY * 14
    with besieged(plain) as (subject, honest):
        client = flooder(plain, subject)
        client.send(next(batches(lambda stream: silent_call(stream, block))))
        client.sync()
        honest.wait_calls()
        assert any(stream.over for stream in client.streams.values())


def test_streams_past_the_limit(plain):
    opening = batches(silent_call)
    with besieged(plain) as (subject, honest):
        client = plain.raw(subject.address, greet=False)
        # It never acknowledges the limit, so each stream past it is refused by itself.
        client.send(client.greeting, *(next(opening) for _ in range(2)))
        client.read_until(lambda: len(client.streams) == 2 * floods.BATCH - 2048)
        assert {stream.reset for stream in client.streams.values()} == {REFUSED_STREAM}
        honest.wait_calls()
        assert pour(client, opening).error_code


def test_many_connections_full_of_silent_streams(plain):
    opening = next(batches(silent_call))
    with besieged(plain) as (subject, honest):
        clients = [flooder(plain, subject) for _ in range(20)]
        for client in clients:
            client.send(opening)
        honest.wait_calls()


def test_connections_past_the_limit(plain):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with besieged(plain, "--max-connections", 300, reconnects=False) as (subject, honest):
        for _ in range(1000):
            plain.enter_context(connect(subject.address))
        subject.wait_metrics(connections_open=300, connections_refused_total=701)


def test_half_sent_messages(plain):
    """Unbounded, they would hold 240 MiB."""
    most_of_one = MESSAGE_PREFIX.pack(0, MAX_MESSAGE) + bytes(MIB - KIB)
    with besieged(plain) as (subject, honest):
        streams = []
        for client in [flooder(plain, subject) for _ in range(6)]:
            for _ in range(40):
                streams.append(client.open(UNARY))
                client.send_data(streams[-1], most_of_one)
            client.sync()
        assert {stream.status for stream in streams} == {None, RESOURCE_EXHAUSTED}
        # The budget refused them, and not the cap.
        assert all("no room" in stream.status_message for stream in streams if stream.status)
        honest.wait_calls()


@pytest.mark.parametrize("window", [0, 2**31 - 1], ids=["no window", "full socket"])
@pytest.mark.parametrize("method, size", [("Unary", MIB), ("Unary", 8000), ("Download", 60000)])
def test_replies_that_are_never_read(plain, method, size, window):
    block = floods.header_block(f"/drain.v1.OnLoop/{method}")
    job = Job(result_bytes=size).SerializeToString()
    count = 2000 if size < FRAME_BYTES else 200
    calls = next(batches(lambda stream: whole_call(stream, block, job), count))
    with besieged(plain) as (subject, honest):
        for _ in range(8):
            plain.raw(subject.address, receive_buffer=4 * KIB, window=window).send(calls)
        honest.wait_calls()


def test_requests_that_a_handler_does_not_read(plain):
    """The chat stops reading, as its replies are not read."""
    job = framed(Job(payload=bytes(FRAME_BYTES - 20), result_bytes=300_000).SerializeToString())
    with besieged(plain) as (subject, honest):
        client = plain.raw(subject.address, give_credit=False)
        client.sync()
        for _ in range(100):
            client.send_data(client.open("/drain.v1.OnLoop/Chat"), job * 60)
        client.read_until(lambda: any(each.status == RESOURCE_EXHAUSTED
                                      for each in client.streams.values()))


def send_compressed(client, path, packed):
    stream = client.open(path, {"grpc-encoding": "gzip"})
    client.send_data(stream, framed(packed, compressed=True), end=True)
    return stream


def test_compression_bombs(plain):
    bomb = gzip.compress(bytes(MIB)) * 300
    with besieged(plain) as (subject, honest):
        client = flooder(plain, subject)
        for _ in rounds(honest):
            streams = [send_compressed(client, UNARY, bomb) for _ in range(10)]
            assert {client.wait(stream).status for stream in streams} == {RESOURCE_EXHAUSTED}


def test_small_requests_that_inflate_to_just_below_the_limit_and_stay(plain):
    """Unbounded, these 250 KB would hold 240 MiB."""
    packed = gzip.compress(Job(payload=bytes(MAX_MESSAGE - 100), gated=True).SerializeToString())
    with besieged(plain) as (subject, honest):
        client = flooder(plain, subject)
        streams = [send_compressed(client, UNARY, packed) for _ in range(60)]
        client.wait(streams[-1])
        honest.wait_calls()
        subject.server.open_gate()
        assert {client.wait(stream).status for stream in streams} == {OK, RESOURCE_EXHAUSTED}


def test_streamed_requests_that_inflate_and_are_left_unanswered(plain):
    """The chat stops reading after one request, as its reply is not read."""
    job = Job(payload=bytes(MAX_MESSAGE - 100), result_bytes=300_000).SerializeToString()
    request = framed(gzip.compress(job), compressed=True)
    with besieged(plain) as (subject, honest):
        client = plain.raw(subject.address, window=0)
        streams = [client.open("/drain.v1.OnLoop/Chat", {"grpc-encoding": "gzip"})
                   for _ in range(50)]
        client.send(*(frame(floods.DATA, stream.id, request) for stream in streams))
        assert client.wait(streams[-1]).status == RESOURCE_EXHAUSTED


def test_large_requests_that_are_cancelled_while_slow_handlers_hold_them(plain):
    job = Job(payload=bytes(MAX_MESSAGE - 100), gated=True).SerializeToString()
    packed = gzip.compress(job)
    with besieged(plain) as (subject, honest):
        client = flooder(plain, subject)
        for _ in range(50):
            stream = send_compressed(client, UNARY, packed)
            assert client.wait(client.begin()).over
            client.send(floods.cancellation(stream.id))
        assert stream.status == RESOURCE_EXHAUSTED
        honest.wait_calls()
        subject.server.open_gate()


def test_resets_that_are_provoked_and_never_read(plain):
    with besieged(plain) as (subject, honest):
        client = plain.raw(subject.address, receive_buffer=4 * KIB, window=2**31 - 1)
        client.begin("Download", result_bytes=60000)
        wait_until(lambda: subject.metrics()["buffered_bytes"] > 700 * KIB, "a full socket")
        source = batches(RESET_FLOODS["provoked by headers"])
        wait_until(lambda: client.send(next(source)) or client.was_reset, "the connection's end")


def test_slow_handshakes(fleet):
    """Each sends the start of a TLS record or of the preface, and no more."""
    start = b"\x16\x03\x01\x30\x00\x01\x00\x2f\xfc" if fleet.tls else b"PRI * HTTP"
    with besieged(fleet, "--handshake-timeout", 2000, reconnects=False) as (subject, honest):
        slow = [fleet.enter_context(connect(subject.address)) for _ in range(300)]
        for sock in slow:
            sock.sendall(start)
        honest.wait_calls()
        for sock in slow:
            with contextlib.suppress(ConnectionError):
                while sock.recv(KIB):
                    pass
        subject.wait_metrics(connections_open=1)
