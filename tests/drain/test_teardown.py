"""What calls need stays in place until they are over."""
import time

import pytest

from drain.harness import INTERNAL, OK, STYLES, Job, Report
from support.peer import framed

QUEUED_CALLS = 100


def test_calls_that_are_queued_for_one_worker_all_run(fleet):
    server = fleet.serve("--workers", 1)
    client = fleet.raw(server.address)
    streams = [client.begin("Unary", "OnWorker", gated=True) for _ in range(QUEUED_CALLS)]
    client.sync()
    server.wait_ran(1)
    server.drain_until("finish")
    client.wait_goaway(2)
    assert len(server.ran()) == 1
    server.open_gate()
    client.leave()
    assert [stream.status for stream in streams] == [OK] * QUEUED_CALLS
    assert server.report() == Report(completed=QUEUED_CALLS)
    fleet.audit()


def test_a_request_that_comes_seconds_after_its_headers_is_served(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address)
    request = framed(Job(payload=bytes(100)).SerializeToString())
    calls = [(client.open(f"/drain.v1.{style}/Unary"), early) for style in STYLES
             for early in (0, 3, 50)]
    for stream, early in calls:
        if early:
            client.send_data(stream, request[:early])
    client.sync()
    server.drain_until("finish")
    client.wait_goaway(2)
    time.sleep(2)
    for stream, early in calls:
        client.send_data(stream, request[early:], end=True)
    client.leave()
    assert {stream.status for stream, _ in calls} == {OK}
    assert server.report() == Report(completed=len(calls))
    fleet.audit()


@pytest.mark.parametrize("style", STYLES)
def test_a_handler_calls_another_service_during_the_drain(plain, style):
    backend = plain.serve()
    server = plain.serve("--backend", backend.address)
    client = plain.raw(server.address)
    stream = client.begin("Unary", style, manner="FORWARD", gated=True, result_bytes=10)
    server.wait_ran(1)
    server.drain_until("finish")
    client.wait_goaway(2)
    server.open_gate()
    client.leave()
    assert (stream.status, stream.messages) == (OK, [b"\x08\x01"])  # the backend's: no payload
    assert server.report() == Report(completed=1)
    plain.audit()


@pytest.mark.parametrize("style", STYLES)
def test_a_forgotten_reply_does_not_hang_the_drain(plain, style):
    server = plain.serve()
    client = plain.raw(server.address)
    stream = client.begin("Unary", style, manner="DROP", gated=True)
    server.wait_ran(1)
    server.drain_until("finish")
    server.open_gate()
    client.leave()
    assert stream.status == INTERNAL
    assert server.report() == Report(completed=1)
    plain.audit()
