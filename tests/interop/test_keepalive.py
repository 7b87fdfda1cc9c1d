"""Keepalive pings, the policy on a client's (gRFC A8), and idleness (gRFC A9)."""
import queue
import time

import pytest
from hyperframe import frame as frames

from interop.programs import CHAT, RESPONSE_HEADERS, UNARY, Note

ENHANCE_YOUR_CALM = 11
# The first ping is free, two strikes are forgiven, and the third is not.
TOLERATED_PINGS = 3


def pings(peer):
    return sum(isinstance(frame, frames.PingFrame) and "ACK" not in frame.flags
               for frame in peer.frames)


def open_chat(client):
    stream = client.open(CHAT)
    client.read_until(lambda: stream.headers)
    return stream


def test_the_server_keeps_pinging_a_silent_client_that_answers(programs):
    client = programs.raw_client(programs.serve(keepalive_ms=20))
    client.read_until(lambda: pings(client) >= 5)
    assert client.call(UNARY, b"").status == 0 and not client.goaways


def test_the_server_drops_a_client_that_does_not_answer(programs):
    server = programs.serve(keepalive_ms=20, keepalive_timeout_ms=2000)
    client = programs.raw_client(server)
    open_chat(client)
    client.ack_pings = False
    client.wait_closed()
    assert server.wait_log(r"Chat ended with (\w+)")[1] != "OK"


@pytest.mark.parametrize("with_call", [False, True])
def test_a_client_that_pings_too_often_is_sent_away(programs, with_call):
    # Without a call, the interval does not help.
    client = programs.raw_client(programs.serve(min_ping_interval_ms=0 if with_call else 1))
    if with_call:
        open_chat(client)
    for _ in range(TOLERATED_PINGS):
        client.sync()
        time.sleep(0.01)
    assert not client.goaways
    client.send(frames.PingFrame())
    goaway = client.wait_goaway()
    assert (goaway.error_code, goaway.additional_data) == (ENHANCE_YOUR_CALM, b"too_many_pings")


@pytest.mark.parametrize("with_call", [False, True])
def test_pings_at_the_permitted_rate_are_welcome(programs, with_call):
    client = programs.raw_client(
        programs.serve(min_ping_interval_ms=1, permit_ping_without_calls=not with_call))
    if with_call:
        open_chat(client)
    for _ in range(3 * TOLERATED_PINGS):
        client.sync()
        time.sleep(0.01)
    assert client.call(UNARY, b"").status == 0 and not client.goaways


def test_each_response_clears_the_strikes(programs):
    client = programs.raw_client(programs.serve())
    for _ in range(4):
        for _ in range(TOLERATED_PINGS):
            client.sync()
        assert client.call(UNARY, b"").status == 0
    assert not client.goaways


def test_a_quiet_stream_of_grpcio_lives_through_pings_and_is_not_idle(programs):
    server = programs.serve(keepalive_ms=300, min_ping_interval_ms=1, max_idle_ms=100)
    requests = queue.Queue()
    call = programs.stub(server, options=[("grpc.keepalive_time_ms", 100)]).Chat(
        iter(requests.get, None))
    for number in range(2):
        time.sleep(1.5 * number)
        requests.put(Note(number=number))
        assert next(call).number == number
    requests.put(None)
    assert list(call) == []


def test_pings_do_not_keep_a_connection_from_being_idle(programs):
    client = programs.raw_client(programs.serve(keepalive_ms=20, max_idle_ms=300))
    assert client.wait_goaway(2).error_code == 0
    client.wait_closed()


def test_the_client_pings_a_silent_server_and_gives_up_when_it_stops_answering(programs):
    client, peer, stream = programs.raw_server(method="Download", keepalive_ms=20,
                                               keepalive_timeout_ms=2000)
    peer.send_headers(stream, RESPONSE_HEADERS)
    peer.read_until(lambda: pings(peer) >= 3)
    assert not client.process.find_log("^outcome ")
    assert client.outcome.startswith("UNAVAILABLE") and "keepalive" in client.outcome
