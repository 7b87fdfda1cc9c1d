"""Replies that are under way, or not yet begun, when the drain starts."""
import queue
import time

import pytest
from hyperframe.frame import PingFrame

from drain.harness import OK, STYLES, Job, Report, Result, sequences
from support.peer import DEFAULT_WINDOW_BYTES, FRAME_BYTES, framed

REPLY_BYTES = 3_000_000


@pytest.mark.parametrize("window", [DEFAULT_WINDOW_BYTES, 4 << 20])
@pytest.mark.parametrize("reply_starts", ["before the signal", "after the final GOAWAY"])
def test_a_slow_reader_that_keeps_sending_gets_all_of_a_large_reply(fleet, window, reply_starts):
    server = fleet.serve()
    client = fleet.raw(server.address, receive_buffer=65536, window=window)
    stream = client.begin(result_bytes=REPLY_BYTES, gated=True)
    server.wait_ran(1)
    if reply_starts == "before the signal":
        server.open_gate()
        client.read_until(lambda: stream.data)
        server.signal()
    else:
        server.signal()
        client.wait_goaway(2)
        server.open_gate()

    pings_at = [2_000_000, 1_000_000]
    while not stream.over and not client.closed:
        assert client.read(size=16384)  # each DATA frame is answered with WINDOW_UPDATEs
        if pings_at and len(stream.data) > pings_at[-1]:
            client.send(PingFrame(opaque_data=bytes([len(pings_at)])))
            pings_at.pop()
        time.sleep(0.005)
    assert stream.status == OK and not client.was_reset
    assert Result.FromString(stream.messages[0]).payload == bytes(REPLY_BYTES)
    client.leave()

    # The kernel may have taken the whole reply before the drain began.
    may_be_over = reply_starts == "before the signal" and window > REPLY_BYTES
    assert server.report() in [Report(completed=1)] + [Report()] * may_be_over
    fleet.audit()


def test_a_reader_that_stalls_for_longer_than_the_linger_gets_its_reply(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address, receive_buffer=4096, window=1 << 20)
    stream = client.begin(result_bytes=40_000, gated=True)
    server.wait_ran(1)
    server.signal()
    client.wait_goaway(2)
    server.open_gate()
    time.sleep(2.5)
    assert client.wait(stream).status == OK
    client.leave()
    assert server.report() == Report(completed=1)
    fleet.audit()


def test_a_slow_handler_replies_from_a_timer_a_thread_or_a_worker(fleet):
    server = fleet.serve()
    client = fleet.stock(server.address)
    calls = [client.start(Job(work_ms=3000)),
             client.start(Job(work_ms=3000, manner=Job.THREAD)),
             client.start(Job(work_ms=3000), style="OnWorker")]
    server.wait_ran(3)
    server.signal()
    assert [call.result().sequence for call in calls] == [1, 1, 1]
    assert server.report() == Report(completed=3)
    fleet.audit()


@pytest.mark.parametrize("style", STYLES)
def test_each_kind_of_call_that_is_midway_ends_ok(fleet, style):
    server = fleet.serve()
    client = fleet.stock(server.address)
    feeds = [queue.SimpleQueue(), queue.SimpleQueue()]
    for feed in feeds:
        feed.put(Job())
    unary = client.start(Job(gated=True), "Unary", style)
    upload = client.start(iter(feeds[0].get, None), "Upload", style)
    download = client.start(Job(results=3, gated=True), "Download", style)
    chat = client.start(iter(feeds[1].get, None), "Chat", style)
    assert (next(download).sequence, next(chat).sequence) == (1, 1)
    server.wait_ran(4)

    server.drain_until("finish")
    server.open_gate()
    for feed in feeds:
        for item in (Job(), Job(), None):
            feed.put(item)
    assert (unary.result().sequence, upload.result().sequence) == (1, 3)
    assert [result.sequence for result in download] == [2, 3]
    assert [result.sequence for result in chat] == [2, 3]
    client.channel.close()
    assert server.report() == Report(completed=4)
    fleet.audit()


@pytest.mark.parametrize("style", STYLES)
def test_endless_streams_are_told_to_move_once_the_listener_is_closed(fleet, style):
    server = fleet.serve(min_redirect="1s")
    client = fleet.raw(server.address)
    download = client.begin("Download", style, work_ms=20, move_when_told=True)
    chat = client.begin_chat(style, move_when_told=True)
    server.wait_ran(2)
    server.signal()

    client.read_until(lambda: download.over or chat.over)
    assert not server.process.listens(server.port), "the stream would come straight back"
    client.leave()
    assert (download.status, chat.status) == (OK, OK)
    assert sequences(download) == list(range(1, len(download.messages) + 1))
    assert server.report() == Report(completed=2)
    fleet.audit()


@pytest.mark.parametrize("style", STYLES)
def test_an_endless_stream_that_waits_for_its_reader_is_told_to_move(plain, style):
    server = plain.serve()
    client = plain.raw(server.address)
    download = client.begin("Download", style, result_bytes=50_000, move_when_told=True)
    server.wait_ran(1)
    server.drain_until("finish")
    assert client.wait(download).status == OK
    assert sequences(download) == list(range(1, len(download.messages) + 1))
    client.leave()
    assert server.report() == Report(completed=1)
    plain.audit()


@pytest.mark.parametrize("style", STYLES)
def test_a_stream_that_begins_after_the_time_to_move_is_told_too(plain, style):
    server = plain.serve()
    client = plain.raw(server.address, ack_pings=False)
    client.sync()
    server.drain_until("finish")
    assert client.wait(client.begin("Download", style, work_ms=20,
                                    move_when_told=True)).status == OK
    client.close()
    assert server.report() == Report(completed=1)
    plain.audit()


def test_a_large_request_that_stalls_holds_up_neither_other_calls_nor_the_drain(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address)
    client.sync()
    request = framed(Job(payload=bytes(500_000)).SerializeToString())
    large = client.open("/drain.v1.OnLoop/Unary")
    client.send_data(large, request[:FRAME_BYTES])
    client.sync()
    client.send_data(large, request[FRAME_BYTES:2 * FRAME_BYTES])
    client.sync()
    assert client.wait(client.begin()).status == OK

    server.signal()
    client.wait_goaway(2)
    client.send_data(large, request[2 * FRAME_BYTES:], end=True)
    assert client.wait(large).status == OK
    client.close()
    assert server.report() == Report(completed=1)
