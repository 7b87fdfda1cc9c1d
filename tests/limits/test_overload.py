"""Clients that give up or vanish, and calls that wait too long."""
import time

import grpc
import pytest

from drain.harness import OK, PROTO, RESOURCE_EXHAUSTED, STYLES, Job, Report
from limits import floods
from limits.subject import DEADLINE_EXCEEDED, MIB, Subject
from support.peer import MESSAGE_PREFIX, reset
from support.process import wait_until


@pytest.mark.parametrize("method", ["Unary", "Chat"])
def test_a_call_that_expired_or_was_cancelled_in_the_queue_never_runs(plain, method):
    subject = Subject(plain, "--workers", 1)
    client = plain.raw(subject.address)
    first = client.begin(style="OnWorker", gated=True)
    subject.server.wait_ran(1)
    path = f"/drain.v1.OnWorker/{method}"
    expired = [client.start(path, b"", {"grpc-timeout": "50m"}) for _ in range(20)]
    client.send(floods.cancellation(client.start(path, b"").id))
    patient = client.start(path, b"", {"grpc-timeout": "1H"})
    assert {client.wait(stream).status for stream in expired} == {DEADLINE_EXCEEDED}

    subject.server.open_gate()
    assert client.wait(patient).status == OK
    assert subject.server.ran() == [client.ids[first.id], client.ids[patient.id]]


@pytest.mark.parametrize("style", STYLES)
def test_a_call_that_expires_before_its_request_is_whole_never_runs(plain, style):
    subject = Subject(plain)
    client = plain.raw(subject.address)
    late = client.open(f"/drain.v1.{style}/Unary", {"grpc-timeout": "20m"})
    at_once = client.start(f"/drain.v1.{style}/Unary", b"", {"grpc-timeout": "0n"})
    assert {client.wait(stream).status for stream in (late, at_once)} == {DEADLINE_EXCEEDED}
    assert subject.server.ran() == []


def test_one_client_cannot_fill_the_worker_queue_with_calls_that_it_cancels(plain):
    subject = Subject(plain, "--workers", 1, "--max-streams", 10, "--max-queued", 100)
    flighty, patient = plain.raw(subject.address), plain.raw(subject.address)
    first = patient.begin(style="OnWorker", gated=True)
    subject.server.wait_ran(1)
    for _ in range(120):
        stream = flighty.begin(style="OnWorker", payload=bytes(100_000))
        flighty.wait(flighty.begin())
        flighty.send(floods.cancellation(stream.id))
    assert stream.status == RESOURCE_EXHAUSTED
    assert subject.metrics()["buffered_bytes"] < MIB, "the queue keeps their requests"
    second = patient.begin(style="OnWorker")
    patient.sync()
    subject.server.open_gate()
    assert [patient.wait(stream).status for stream in (first, second)] == [OK, OK]


def test_a_stock_client_that_cancels_and_times_out_many_calls_keeps_its_connection(plain):
    """More than nghttp2's own limit on resets allows, as fast as the client can."""
    subject = Subject(plain)
    client = plain.stock(subject.address)
    stub = PROTO.stub(client.channel, "OnLoop")
    assert client.start(Job()).result()
    for _ in range(3):
        calls = [stub.Download(Job(gated=True)) for _ in range(500)]
        for call in calls:
            next(call)
        for call in calls:
            call.cancel()
        expiring = [stub.Unary.future(Job(gated=True), timeout=0.1) for _ in range(300)]
        assert {call.code() for call in expiring} == {grpc.StatusCode.DEADLINE_EXCEEDED}
    assert client.start(Job()).result()
    assert subject.metrics()["connections_accepted_total"] == 1


def test_a_reset_that_overtakes_its_headers_costs_no_other_call(plain):
    """grpcio sends one, with no headers at all, when a deadline passes at just the wrong time."""
    client = plain.raw(Subject(plain).address)
    chat = client.begin_chat()
    client.send(floods.cancellation(chat.id + 2))
    assert client.end_chat(chat) == OK
    assert not client.goaways


def test_a_client_may_give_up_on_all_of_its_streams_again_and_again(plain):
    """Three times the burst of resets, as when a backend hangs and every deadline passes."""
    client = plain.raw(Subject(plain).address)
    chat = client.begin_chat()
    cancelling = floods.batches(floods.cancellation)
    for answered, opening in zip(range(2, 32), floods.batches(floods.silent_call)):
        client.send(opening)
        client.send_job(chat)
        client.read_until(lambda: len(chat.messages) == answered)
        time.sleep(0.01)
        client.send(next(cancelling))
    assert client.end_chat(chat) == OK and not client.goaways


@pytest.mark.parametrize("vanish", [reset, lambda sock: sock.close()], ids=["reset", "closed"])
def test_a_client_that_vanishes_frees_all_that_it_held(fleet, vanish):
    subject = Subject(fleet, "--workers", 4)
    descriptors = subject.descriptors()
    client = fleet.raw(subject.address, give_credit=False)
    for style in STYLES:
        client.begin_chat(style)
    for style in STYLES:
        client.begin("Upload", style)
        client.begin("Download", style, result_bytes=100_000)
        client.send_data(client.open(f"/drain.v1.{style}/Unary"),
                         MESSAGE_PREFIX.pack(0, MIB) + bytes(MIB // 2))
    client.begin(result_bytes=MIB)
    client.begin("Chat", "OnWorker")  # on the last worker
    client.begin(style="OnWorker", payload=bytes(MIB))  # queued
    subject.server.wait_ran(8)
    subject.wait_metrics(calls_open=11)
    assert subject.metrics()["buffered_bytes"] > 2 * MIB

    vanish(client.socket)
    subject.wait_empty()
    wait_until(lambda: subject.descriptors() == descriptors, "its socket to be closed")
    other = fleet.raw(subject.address)
    chats = [other.begin_chat("OnWorker") for _ in range(4)]
    assert [other.end_chat(chat) for chat in chats] == [OK] * 4
    other.close()
    assert subject.stop() == Report()
