"""What a peer gets at each limit, and just past it. tests/drain has the limits on a message."""
import functools
import gzip
import time

import pytest
from hyperframe.frame import PingFrame, SettingsFrame

from drain.harness import OK, RESOURCE_EXHAUSTED, STYLES, Job
from limits import floods
from limits.subject import (ENHANCE_YOUR_CALM, KIB, MIB, PROTOCOL_ERROR, REFUSED_STREAM, UNARY,
                            Subject)
from support.peer import MESSAGE_PREFIX, connect, framed
from support.process import wait_until

MAX_HEADER_BYTES = 64 * KIB
FRAME_SIZE_ERROR, COMPRESSION_ERROR = 6, 9


def hasty(client):
    """Python takes seconds over the Huffman code of a large header."""
    client.encoder.encode = functools.partial(client.encoder.encode, huffman=False)
    return client


def assert_served(client):
    assert client.wait(client.begin()).status == OK


def test_the_defaults_are_announced(plain):
    client = plain.raw(Subject(plain).address)
    client.sync()
    assert client.settings[SettingsFrame.MAX_CONCURRENT_STREAMS] == 2048
    assert client.settings[SettingsFrame.MAX_HEADER_LIST_SIZE] == MAX_HEADER_BYTES


def test_headers_past_the_limit_cost_only_their_call(plain):
    subject = Subject(plain)
    client = hasty(plain.raw(subject.address))
    below = client.call(UNARY, b"", {"big": "x" * (MAX_HEADER_BYTES - KIB)})
    past = client.call(UNARY, b"", {"big": "x" * (MAX_HEADER_BYTES // 2),
                                    "bigger": "x" * (MAX_HEADER_BYTES // 2)})
    many = client.call(UNARY, b"", {f"k{index}": "" for index in range(2000)})
    assert [below.status, past.status, many.status] == [OK, RESOURCE_EXHAUSTED, RESOURCE_EXHAUSTED]
    assert str(MAX_HEADER_BYTES) in past.status_message
    assert subject.server.ran() == [client.ids[below.id]]
    assert_served(client)


def test_the_limit_on_continuation_frames_follows_that_on_headers(plain):
    client = hasty(plain.raw(Subject(plain, "--max-headers", MIB).address))
    assert client.call(UNARY, b"", {f"k{index}": "x" * 60_000 for index in range(16)}).status == OK


def test_what_nghttp2_cannot_read_ends_the_connection(plain):
    subject = Subject(plain)
    client = hasty(plain.raw(subject.address))
    client.open(UNARY, {"big": "x" * (64 * KIB + 1)})
    assert client.wait_goaway().error_code == COMPRESSION_ERROR
    client = plain.raw(subject.address)
    client.sync()
    client.send(floods.frame(floods.UNKNOWN, 0, bytes(256 * KIB + 1)))
    assert client.wait_goaway().error_code == FRAME_SIZE_ERROR


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("method", ["Unary", "Upload"])
def test_the_message_limit_applies_after_decompression(plain, method, style):
    client = plain.raw(Subject(plain, "--max-message", 1000).address)
    for size, status in [(1000, OK), (1001, RESOURCE_EXHAUSTED)]:
        message = Job(payload=bytes(size - 3)).SerializeToString()
        for body in (framed(message), framed(gzip.compress(message), compressed=True)):
            stream = client.open(f"/drain.v1.{style}/{method}", {"grpc-encoding": "gzip"})
            client.send_data(stream, body, end=True)
            assert (len(message), client.wait(stream).status) == (size, status)


def test_a_stream_past_the_limit_is_refused_until_the_client_knows_the_limit(plain):
    subject = Subject(plain, "--max-streams", 2)
    client = plain.raw(subject.address, greet=False)
    opening = floods.silent_call(1)
    client.send(client.greeting, opening, floods.whole_call(3), floods.whole_call(5))
    client.read_until(lambda: sum(stream.over for stream in client.streams.values()) == 2)
    assert (client.streams[3].status, client.streams[5].reset) == (OK, REFUSED_STREAM)

    knowing = plain.raw(subject.address)
    for _ in range(2):
        knowing.begin_chat()
    knowing.open(UNARY)
    assert knowing.wait_goaway().error_code == PROTOCOL_ERROR


def test_a_stock_client_queues_the_calls_past_the_stream_limit(plain):
    client = plain.stock(Subject(plain, "--max-streams", 2).address)
    calls = [client.start(Job(work_ms=5)) for _ in range(30)]
    assert [call.result().sequence for call in calls] == [1] * 30


def test_a_connection_past_the_limit_is_closed_until_another_leaves(fleet):
    subject = Subject(fleet, "--max-connections", 2)
    first, second = fleet.raw(subject.address), fleet.raw(subject.address)
    assert_served(second)
    with connect(subject.address) as refused:
        assert refused.recv(1) == b""
    assert_served(first)
    second.close()
    subject.wait_metrics(connections_open=1, connections_refused_total=1)
    assert_served(fleet.raw(subject.address))


def test_past_the_budget_only_the_greedy_connection_is_refused(plain):
    subject = Subject(plain, "--max-buffered", 8 * MIB)
    greedy, modest = plain.raw(subject.address), plain.raw(subject.address)
    streams = [greedy.open(UNARY) for _ in range(20)]
    for stream in streams:
        greedy.send_data(stream, MESSAGE_PREFIX.pack(0, MIB) + bytes(MIB - 1))
    assert greedy.wait(streams[-1]).status == RESOURCE_EXHAUSTED
    assert not streams[0].over
    assert 3 * MIB <= subject.metrics()["buffered_bytes"] <= 8 * MIB
    assert modest.wait(modest.begin(payload=bytes(200_000))).status == OK

    for stream in streams:
        greedy.send(floods.cancellation(stream.id))
    assert greedy.wait(greedy.begin(payload=bytes(3 * MIB))).status == OK


def test_those_who_came_first_give_calls_up_for_those_who_come_later(plain):
    subject = Subject(plain, "--max-buffered", 16 * MIB)
    clients = [plain.raw(subject.address) for _ in range(12)]
    for client in clients:
        for _ in range(30):
            client.send_data(client.open(UNARY), MESSAGE_PREFIX.pack(0, 250_000) + b"x")
        client.sync()
    wait_until(lambda: subject.metrics()["buffered_bytes"] <= 16 * MIB, "room to be made")
    first, last = clients[0], clients[-1]
    first.read_until(lambda: ENHANCE_YOUR_CALM in {each.reset for each in first.streams.values()})
    assert not first.streams[1].over and not last.streams[1].over


def test_a_full_worker_queue_refuses_calls_but_the_loop_serves_on(plain):
    subject = Subject(plain, "--workers", 1, "--max-queued", 3)
    client = plain.raw(subject.address)
    taken = [client.begin(style="OnWorker", gated=True)]
    subject.server.wait_ran(1)
    taken += [client.begin(style="OnWorker") for _ in range(3)]
    refused = client.wait(client.begin(style="OnWorker"))
    assert refused.status == RESOURCE_EXHAUSTED and "waiting for a worker" in refused.status_message
    assert_served(client)
    subject.server.open_gate()
    assert [client.wait(stream).status for stream in taken] == [OK] * 4
    assert client.ids[refused.id] not in subject.server.ran()


def test_a_handshake_that_trickles_is_closed_all_the_same(plain):
    subject = Subject(plain, "--handshake-timeout", 300)
    client = plain.raw(subject.address, greet=False)
    for byte in client.greeting[:-1]:
        client.send(bytes([byte]))
        time.sleep(0.05)
        if client.was_reset:
            break
    assert client.was_reset
    subject.server.process.wait_log("closed the connection from .*: the handshake timed out")


def test_a_peer_that_takes_no_bytes_is_closed_but_a_slow_one_is_not(fleet):
    subject = Subject(fleet, "--write-timeout", 1500)
    stalled, slow = (fleet.raw(subject.address, receive_buffer=4 * KIB, window=2**31 - 1,
                               give_credit=False) for _ in range(2))
    for client in (stalled, slow):
        client.sync()
    download = slow.begin("Download", results=200, result_bytes=100_000)
    slow.read_until(lambda: download.data)
    stalled.begin("Download", result_bytes=100_000)
    # Far too little to make the server's socket writable again within the timeout.
    while subject.metrics()["connections_open"] == 2:
        slow.read(size=16 * KIB)
        time.sleep(0.02)
    for _ in range(10):
        slow.read(size=16 * KIB)
        time.sleep(0.02)
    assert subject.metrics()["connections_open"] == 1
    slow.send(floods.cancellation(download.id))
    assert_served(slow)


def test_a_client_that_pings_too_often_is_sent_away_after_its_calls(plain):
    client = plain.raw(Subject(plain).address)
    chat = client.begin_chat()
    for _ in range(3):
        client.sync()
    assert not client.goaways
    client.send(PingFrame())
    goaway = client.wait_goaway()
    assert (goaway.error_code, goaway.additional_data) == (ENHANCE_YOUR_CALM, b"too_many_pings")
    assert client.end_chat(chat) == OK
    client.wait_closed()
