"""Calls that race with GOAWAY."""
import time
from signal import SIGINT

import pytest
from hyperframe.frame import GoAwayFrame, PingFrame

from drain.harness import OK, UNAVAILABLE, Job, Report
from drain.load import Load
from drain.relay import Relay
from support.peer import MAX_STREAM_ID
from support.process import wait_until

GOAWAY_HEADER = GoAwayFrame().serialize()[3:9]  # all but the length


def test_every_stream_sent_before_goaway_was_seen_ends_ok_on_a_slow_link(fleet):
    server = fleet.serve()
    with Relay(server.port, delay=0.1) as relay:
        client = fleet.raw(relay.address)
        before = client.wait(client.begin())
        server.drain_until("withdraw")
        streams = []
        while not client.goaways:
            streams.append(client.begin(work_ms=20))
            client.read(timeout=0.005)
        client.leave()
        assert server.report() == Report(completed=len(streams))
    assert {stream.status for stream in [before, *streams]} == {OK}
    fleet.audit()


def test_a_stream_after_the_final_goaway_never_reaches_a_handler(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address)
    chat = client.begin_chat()
    server.signal()
    assert client.wait_goaway(2).last_stream_id == chat.id
    late = client.begin()
    assert client.end_chat(chat) == OK
    client.leave()
    assert server.report() == Report(completed=1, rejected=1)
    assert late.status is None and server.ran() == [client.ids[chat.id]]
    fleet.audit()


def test_a_stock_client_retries_a_rejected_call_elsewhere(plain):
    old, new = plain.serve(), plain.serve()
    with Relay(old.port) as relay:
        client = plain.stock(relay.address)
        open_call = client.start(Job(gated=True))
        old.wait_ran(1)
        relay.hold()
        relay.target = new.port
        old.signal()
        wait_until(lambda: relay.from_servers.count(GOAWAY_HEADER) == 2, "the final GOAWAY")
        late = client.start(Job(payload=b"too late"))
        wait_until(lambda: b"too late" in relay.from_clients, "the late call to be sent")
        relay.release()
        assert late.result().sequence == 1
        old.open_gate()
        assert open_call.result().sequence == 1
        assert old.report() == Report(completed=1, rejected=1)
    assert (len(old.ran()), len(new.ran())) == (1, 1)
    plain.audit()


@pytest.mark.parametrize("cause", ["drain", "--max-age", "--max-idle"])
def test_a_connection_is_asked_to_leave_in_two_steps(fleet, cause):
    server = fleet.serve() if cause == "drain" else fleet.serve(cause, 500)
    client = fleet.raw(server.address, ack_pings=False)
    assert client.wait(client.begin()).status == OK
    if cause == "drain":
        server.signal()

    notice = client.wait_goaway()
    assert (notice.last_stream_id, notice.error_code) == (MAX_STREAM_ID, 0)
    crossing = client.begin(work_ms=300)
    client.sync()
    ping = next(frame for frame in client.frames[client.frames.index(notice):]
                if isinstance(frame, PingFrame) and "ACK" not in frame.flags)
    client.send(PingFrame(opaque_data=ping.opaque_data, flags=["ACK"]))

    final = client.wait_goaway(2)
    assert (final.last_stream_id, final.error_code) == (crossing.id, 0)
    client.leave()
    assert crossing.status == OK and not client.was_reset
    if cause != "drain":
        server.signal(SIGINT)
    assert server.report() == Report(completed=int(cause == "drain"))
    fleet.audit()


def test_goaway_does_not_follow_settings_at_once(plain):
    """Stock clients fail calls if it does. The wait is for the first stream, or for a second."""
    server = plain.serve(min_redirect="100s", max_redirect="100s")
    server.drain_until("redirect")
    connected_at = time.monotonic()
    client = plain.raw(server.address)
    client.wait_goaway()
    assert time.monotonic() - connected_at >= 1


def test_stock_clients_lose_nothing_to_a_maximum_age(fleet, go):
    server = fleet.serve("--max-age", 300)
    load = Load(fleet, go, server.address)
    load.wait_reaching(server)
    server.wait_ran(len(server.ran()) + 200)
    load.finish()
    server.signal(SIGINT)
    assert server.report() == Report()


def test_a_call_that_outlives_the_grace_of_an_aged_connection_is_told_so(fleet):
    server = fleet.serve("--max-age", 300, "--max-age-grace", 300)
    client = fleet.raw(server.address)
    assert client.wait(client.begin_chat()).status == UNAVAILABLE
    client.leave()
    server.signal(SIGINT)
    assert server.report() == Report()
    fleet.audit()
