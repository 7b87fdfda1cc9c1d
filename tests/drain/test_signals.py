"""SIGTERM, SIGINT, and more of them."""
import time
from signal import SIGINT, SIGTERM

import pytest

from drain.harness import OK, UNAVAILABLE, Report

LONG_REDIRECT = {"min_redirect": "200s", "max_redirect": "200s"}


@pytest.mark.parametrize("number", [SIGTERM, SIGINT])
def test_a_server_that_never_had_a_client_exits_cleanly(plain, number):
    server = plain.serve()
    server.signal(number)
    assert server.report() == Report()


def test_the_phases_are_logged_in_order(plain):
    server = plain.serve()
    server.signal()
    server.report()
    phases = server.process.find_log(r"drain: (withdraw|redirect|stop listening|finish|stop|over)")
    assert [phase[1] for phase in phases] == [
        "withdraw", "redirect", "stop listening", "finish", "stop", "over"]


@pytest.mark.parametrize("after_sigterm", [False, True])
def test_sigint_skips_the_redirect_phase_and_loses_nothing(plain, after_sigterm):
    server = plain.serve(**LONG_REDIRECT)
    client = plain.raw(server.address)
    chat = client.begin_chat()
    if after_sigterm:
        server.drain_until("redirect")
    server.drain_until("finish", SIGINT)
    client.wait_goaway(2)
    assert client.end_chat(chat) == OK
    client.leave()
    assert server.report() == Report(completed=1)
    plain.audit()


def test_a_second_sigint_aborts_what_is_left(fleet):
    server = fleet.serve()
    client = fleet.raw(server.address)
    chats = [client.begin_chat("OnLoop"), client.begin_chat("OnWorker")]
    server.drain_until("finish", SIGINT)
    server.signal(SIGINT)
    client.leave()
    assert [chat.status for chat in chats] == [UNAVAILABLE, UNAVAILABLE]
    assert server.report() == Report(aborted=2)
    fleet.audit()


def test_repeated_sigterms_change_nothing_up_to_the_exit(plain):
    server = plain.serve(min_redirect="1s")
    client = plain.raw(server.address)
    stream = client.begin(work_ms=1500)
    server.wait_ran(1)
    give_up_at = time.monotonic() + 60
    while server.process.running and time.monotonic() < give_up_at:
        server.signal()
        if client.closed:
            client.close()  # the last signals then fall in the server's last moments
        else:
            client.read(timeout=0.01)
    assert stream.status == OK
    assert server.report() == Report(completed=1)
    assert server.drain_seconds() >= 1
    plain.audit()
