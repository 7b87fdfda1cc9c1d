"""Peers, handlers and hooks that would keep a server from exiting."""
import contextlib
import ssl
import time

import pytest
from hyperframe.frame import GoAwayFrame, HeadersFrame

from drain.harness import OK, UNAVAILABLE, Job, Report, sequences
from support.peer import PREFACE, connect, framed, reset
from support.protos import load

HEALTH = load("grpc/health/v1/health.proto")
SERVING, NOT_SERVING = (HEALTH.HealthCheckResponse(status=name).SerializeToString()
                        for name in ("SERVING", "NOT_SERVING"))
TIMEOUT = "1500ms"


def client_hello(tls):
    hello = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        tls.client_context().wrap_bio(ssl.MemoryBIO(), hello, False, "localhost").do_handshake()
    return hello.read()


def test_stuck_handshakes_delay_neither_the_exit_nor_other_clients(fleet):
    server = fleet.serve("--handshake-timeout", 600_000)
    opening = client_hello(fleet.tls) if fleet.tls else PREFACE
    for sent in (b"", opening[:len(opening) // 2], opening):
        fleet.enter_context(connect(server.address)).sendall(sent)
    fleet.raw(server.address, greet=False).send(PREFACE[:10])
    client = fleet.raw(server.address)
    chat = client.begin_chat()
    server.drain_until("finish")
    assert client.end_chat(chat) == OK
    client.leave()
    assert server.report() == Report(completed=1)
    fleet.audit()


def test_a_peer_that_never_acks_the_ping_gets_the_final_goaway(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address, ack_pings=False)
    stream = client.wait(client.begin())
    server.signal()
    assert client.wait_goaway(2).last_stream_id == stream.id
    assert server.report() == Report()
    fleet.audit()


def test_a_peer_that_never_closes_does_not_hold_up_the_exit(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address)
    chat = client.begin_chat()
    server.drain_until("finish")
    assert client.end_chat(chat) == OK
    client.wait_closed()
    assert server.report() == Report(completed=1)
    fleet.audit()


@pytest.mark.parametrize("moment", ["withdraw", "first GOAWAY", "final GOAWAY", "half-close"])
def test_a_peer_that_resets_in_any_phase_does_not_hold_up_the_exit(fleet, moment):
    server = fleet.serve("--gated-withdraw", withdraw="100s")
    client = fleet.raw(server.address, ack_pings=moment != "first GOAWAY")
    chats = [client.begin_chat("OnLoop"), client.begin_chat("OnWorker")]
    server.drain_until("withdraw")
    if moment != "withdraw":
        server.open_gate()
        client.wait_goaway(1 if moment == "first GOAWAY" else 2)
    if moment == "half-close":
        assert [client.end_chat(chat) for chat in chats] == [OK, OK]
        client.wait_closed()
    reset(client.socket)
    server.open_gate()
    cancelled = sum(not chat.over for chat in chats)
    assert server.report() == Report(completed=2 - cancelled, cancelled=cancelled)
    fleet.audit(unanswered=cancelled)


def test_a_peer_that_ignores_goaway_and_keeps_calling_is_cut_off_in_the_end(fleet):
    server = fleet.serve(timeout="8s")
    client = fleet.raw(server.address)
    client.wait(client.begin())
    server.drain_until("withdraw")
    streams, give_up_at = [], time.monotonic() + 60
    while server.process.running:
        assert time.monotonic() < give_up_at
        streams.append(client.open("/drain.v1.OnLoop/Upload", end=True))
        time.sleep(0.03)
        if not client.closed:
            client.read(timeout=0)
    client.wait_closed()

    served = [stream for stream in streams if stream.id <= client.goaways[-1].last_stream_id]
    assert {stream.status for stream in served} == {OK} and len(served) < len(streams)
    assert len(server.ran()) == 1 + len(served)
    report = server.report()
    assert report._replace(rejected=0) == Report(completed=len(served))
    assert report.rejected <= len(streams) - len(served)
    fleet.audit()


def test_a_health_watch_gets_not_serving_then_goaway_then_trailers(fleet):
    server = fleet.serve("--gated-withdraw", withdraw="100s")
    client = fleet.raw(server.address)
    watch = client.start("/grpc.health.v1.Health/Watch", b"")
    client.read_until(lambda: watch.messages == [SERVING])
    server.signal()
    client.read_until(lambda: watch.messages == [SERVING, NOT_SERVING])
    assert not watch.over
    server.open_gate()
    client.leave()
    assert watch.status is not None and watch.messages == [SERVING, NOT_SERVING]

    # A client reopens a watch that ends before GOAWAY.
    order = [type(frame) for frame in client.frames
             if isinstance(frame, GoAwayFrame) or "END_STREAM" in frame.flags]
    assert order.index(GoAwayFrame) < order.index(HeadersFrame)
    assert server.report() == Report(completed=1)


def test_no_goaway_is_sent_until_the_withdraw_hook_ends(plain):
    server = plain.serve("--gated-withdraw", withdraw="100s")
    client = plain.raw(server.address)
    client.wait(client.begin())
    server.drain_until("withdraw")
    assert client.call("/grpc.health.v1.Health/Check", b"").messages == [NOT_SERVING]
    assert client.wait(client.begin(work_ms=500)).status == OK
    assert not client.goaways
    server.open_gate()
    client.leave()
    assert server.report() == Report(completed=2)
    plain.audit()


def test_a_withdraw_hook_that_hangs_costs_only_its_budget(plain):
    server = plain.serve("--gated-withdraw", withdraw="300ms")
    client = plain.raw(server.address)
    chat = client.begin_chat()
    server.drain_until("finish")
    assert client.end_chat(chat) == OK
    client.leave()
    assert server.report() == Report(completed=1)
    assert server.process.find_log("leaving a handler or hook behind")
    plain.audit()


@pytest.mark.parametrize("style, job", [("OnLoop", {"manner": "NEVER"}),
                                        ("OnWorker", {"gated": True})], ids=["loop", "worker"])
def test_a_handler_that_never_replies_is_reported_aborted(fleet, style, job):
    server = fleet.serve(timeout=TIMEOUT)
    call = fleet.stock(server.address).start(Job(**job), style=style)
    server.wait_ran(1)
    server.signal()
    assert server.report() == Report(aborted=1)
    assert call.code().value[0] == UNAVAILABLE
    assert len(server.process.find_log(
        rf"warning: drain: aborted /drain.v1.{style}/Unary from 127.0.0.1:\d+: \w")) == 1
    fleet.audit()


@pytest.mark.parametrize("style, manner, replies_after", [
    ("OnLoop", "DIRECT", "drain: over"),  # its timer is cancelled with the loop
    ("OnLoop", "THREAD", "drain-server: freed"),
    ("OnWorker", "DIRECT", "drain: over")], ids=["timer", "thread", "worker"])
def test_a_reply_after_the_timeout_is_harmless(plain, style, manner, replies_after):
    server = plain.serve("--wait-for-handlers", timeout=TIMEOUT)
    client = plain.raw(server.address)
    stream = client.begin("Unary", style, manner=manner, gated=True)
    server.wait_ran(1)
    server.signal()
    client.leave()
    server.process.wait_log(replies_after)
    server.open_gate()
    assert server.report() == Report(aborted=1)
    assert (stream.status, stream.messages) == (UNAVAILABLE, [])
    assert server.process.find_log("drain-server: freed")
    plain.audit()


def test_at_the_timeout_a_stream_between_messages_gets_unavailable(fleet):
    server = fleet.serve(timeout=TIMEOUT)
    client = fleet.raw(server.address)
    download = client.begin("Download", work_ms=20, result_bytes=1000)
    server.wait_ran(1)
    server.signal()
    client.leave()
    assert download.status == UNAVAILABLE
    assert b"".join(map(framed, download.messages)) == download.data
    assert sequences(download) == list(range(1, len(download.messages) + 1))
    assert server.report() == Report(aborted=1)
    fleet.audit()


def test_at_the_timeout_a_stream_inside_a_message_is_reset(fleet):
    server = fleet.serve(timeout=TIMEOUT)
    client = fleet.raw(server.address, give_credit=False)
    stream = client.begin(result_bytes=1_000_000)
    client.read_until(lambda: stream.data)
    server.signal()
    client.leave()
    assert stream.reset not in (None, 0, 7), "NO_ERROR and REFUSED_STREAM would mislead"
    assert not stream.ended and stream.messages == []
    assert server.report() == Report(aborted=1)
    fleet.audit(unanswered=1)


def test_a_peer_that_stops_reading_costs_one_aborted_call(fleet):
    server = fleet.serve(timeout=TIMEOUT)
    client = fleet.raw(server.address, receive_buffer=4096, window=1 << 30)
    stream = client.begin(result_bytes=16_000_000)
    client.read_until(lambda: stream.data)
    server.signal()
    assert server.report() == Report(aborted=1)
    client.give_credit = False
    client.wait_closed()
    assert stream.status is None
    fleet.audit(unanswered=1)


def test_a_reply_that_is_stuck_in_the_kernel_is_delivered_or_reported(fleet):
    """The server has written it all, but the peer reads nothing until the server is gone."""
    server = fleet.serve(timeout=TIMEOUT)
    client = fleet.raw(server.address, receive_buffer=4096, window=1 << 20)
    stream = client.begin(result_bytes=40_000, gated=True)
    server.wait_ran(1)
    server.signal()
    client.wait_goaway(2)
    server.open_gate()
    report = server.report()
    client.wait_closed()
    assert report == Report(aborted=1) or (report, stream.status) == (Report(completed=1), OK)
