"""Listener handoff between real processes.

$LULL_TEST_HANDOFFS sets the number in each run of the first test; -rP shows the figures."""
import os
import socket
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from signal import SIGCONT, SIGKILL, SIGSTOP
from threading import Event

import pytest

from drain.harness import OK, Job
from drain.host import fetch, out_of_descriptors
from drain.load import Load
from support.paths import built, scale
from support.ports import HOST, free_port
from support.process import PATIENCE_SECONDS, wait_until

HANDOFFS = scale("LULL_TEST_HANDOFFS", 3)
# With these, a drain that had a redirect phase would outlast the test's patience.
NO_REDIRECT = {"min_redirect": "200s", "max_redirect": "200s"}
NOBODY = [(socket.SOL_SOCKET, socket.SCM_CREDENTIALS,
           struct.pack("iII", os.getpid(), 65534, 65534))]

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can speak as another user")


@pytest.fixture
def path():
    """Short enough for a socket, which pytest's own folders may not be."""
    with tempfile.TemporaryDirectory(prefix="lull é ") as folder:
        yield f"{folder}/handoff"


@pytest.fixture
def other():
    """The other process's end of the handoff."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        sock.settimeout(PATIENCE_SECONDS)
        yield sock


def replace(fleet, old, path, *flags):
    new = fleet.serve("--handoff", path, *flags, port=old.port, **NO_REDIRECT)
    report = old.report()
    assert (report.cancelled, report.aborted) == (0, 0)
    return new


def assert_serves(fleet, server):
    before = len(server.ran())
    with fleet.raw(server.address) as client:
        assert client.wait(client.begin()).status == OK
    assert len(server.ran()) == before + 1


def test_no_call_is_lost_or_run_twice(fleet, go, path):
    server = fleet.serve("--handoff", path, **NO_REDIRECT)
    load = Load(fleet, go, server.address)
    for _ in range(HANDOFFS):
        load.wait_reaching(server)
        server = replace(fleet, server, path)
    calls = load.finish()
    slowest = max(old.drain_seconds() for old in fleet.servers[:-1])
    print(f"{HANDOFFS} handoffs, {calls} calls; the slowest drain took {slowest} s")


def test_the_old_process_sends_both_goaways_and_finishes_its_calls(plain, path):
    old = plain.serve("--handoff", path, **NO_REDIRECT)
    client = plain.raw(old.address)
    chat = client.begin_chat()
    new = plain.serve("--handoff", path, port=old.port)
    assert client.wait_goaway().last_stream_id == 2**31 - 1
    assert client.wait_goaway(2).last_stream_id == chat.id
    assert_serves(plain, new)
    assert client.end_chat(chat) == OK
    client.leave()
    assert old.report().completed == 1
    assert os.listdir(Path(path).parent) == ["handoff"]
    assert new.process.stop() == 0


def test_the_admin_port_stays_ready_throughout(plain, path):
    def probe():
        answers = set()
        while not done.wait(0.002):
            answers.add(fetch(admin, "/readyz"))
        return answers

    admin, done = free_port(), Event()
    flags = ["--admin", f"{HOST}:{admin}"]
    server = plain.serve("--handoff", path, *flags, **NO_REDIRECT)
    with ThreadPoolExecutor(1) as pool:
        answers = pool.submit(probe)
        try:
            for _ in range(10):
                server = replace(plain, server, path, *flags)
        finally:
            done.set()
    assert answers.result() == {(200, "ready\n")}


def test_a_successor_that_is_slow_or_fails_leaves_the_old_process_serving(plain, path, other):
    old = plain.serve("--handoff", path, **NO_REDIRECT)
    other.bind("")
    other.sendto(b"lull\1A\0\0", path)  # it holds the sockets, and never starts
    failed = plain.processes.start(built("drain-server"), "--handoff", path,
                                   "--listen", old.address, "--listen", "no port")
    assert failed.wait() == 1
    assert_serves(plain, old)
    assert not old.process.find_log("drain")
    assert_serves(plain, replace(plain, old, path))


def test_a_successor_waits_for_a_stalled_process_and_outlives_a_killed_one(plain, path):
    old = plain.serve("--handoff", path, **NO_REDIRECT).process
    for ending, status in [(SIGCONT, 0), (SIGKILL, -SIGKILL)]:
        old.signal(SIGSTOP)
        new = plain.processes.start(built("drain-server"), "--handoff", path,
                                    env={"PORT": old.port})
        wait_until(lambda: "poll" in Path(f"/proc/{new.pid}/wchan").read_text(), "it to ask")
        assert old.stop(ending) == status
        new.wait_log("listening on ")
        old = new


def test_a_process_without_descriptors_can_be_replaced(plain, path):
    old = plain.serve("--handoff", path, **NO_REDIRECT)
    with out_of_descriptors(old):
        assert_serves(plain, replace(plain, old, path))


def test_a_successor_may_start_after_sigterm(plain, path):
    old = plain.serve("--handoff", path, **NO_REDIRECT)
    old.drain_until("redirect")
    assert_serves(plain, replace(plain, old, path))


def test_ledger_server_hands_off(processes, path):
    old = processes.serve("ledger-server", env={"HANDOFF": path})
    new = processes.serve("ledger-server", env={"HANDOFF": path, "PORT": old.port})
    assert old.wait() == 0
    assert new.listens(old.port)


@pytest.mark.parametrize("version, more", [(b"\1", b""), (b"\7", b"fields of a later version")])
def test_the_messages_that_an_old_process_reads(plain, path, other, version, more):
    old = plain.serve("--handoff", path, **NO_REDIRECT)
    assert os.stat(path).st_mode & 0o777 == 0o600
    other.bind("")
    for junk in [b"", b"lull", b"null\1S\0\0", b"lull\1?\0\0", bytes(60000)]:
        other.sendto(junk, path)
    other.sendto(b"lull" + version + b"A\0\0" + more, path)
    offer, [fd], _, _ = socket.recv_fds(other, 100, 10)
    assert offer == b"lull\1O\0\1"
    with socket.socket(fileno=fd) as listener:
        assert listener.getsockname() == (HOST, old.port)
        assert_serves(plain, old)
        inode = os.fstat(fd).st_ino.to_bytes(8, "big")
        other.sendto(b"lull" + version + b"S\0\1" + inode + more, path)
        assert old.report().aborted == 0


def answer(plain, path, other, message, credentials=[]):
    """Starts a server, and answers its question with `message` and a listening socket."""
    other.bind(path)
    listener = plain.enter_context(socket.create_server((HOST, free_port())))
    new = plain.processes.start(built("drain-server"), "--handoff", path,
                                env={"PORT": listener.getsockname()[1]})
    question, asker = other.recvfrom(100)
    assert question == b"lull\1A\0\0"
    rights = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener.fileno()))
    other.sendmsg([message], [rights, *credentials], 0, asker)
    return new, listener


def test_the_messages_that_a_new_process_reads(plain, path, other):
    new, listener = answer(plain, path, other, b"lull\1O\0\1")
    while (started := other.recv(100)) == b"lull\1A\0\0":
        pass
    assert started == b"lull\1S\0\1" + os.fstat(listener.fileno()).st_ino.to_bytes(8, "big")
    assert plain.stock(new.address).start(Job()).result().sequence == 1


@pytest.mark.parametrize("message, credentials, cause", [
    (b"lull\2O\0\1", [], "Protocol error"),
    (b"something else", [], "Protocol error"),
    (b"lull\1D\0\0", [], "same user"),
    pytest.param(b"lull\1O\0\1", NOBODY, "same user", marks=as_root)])
def test_a_bad_answer_is_an_error_that_names_the_path(plain, path, other, message, credentials,
                                                      cause):
    new, _ = answer(plain, path, other, message, credentials)
    assert new.wait() == 1
    assert path in new.log and cause in new.log


@as_root
def test_another_user_gets_nothing_and_cannot_start_a_drain(plain, path, other):
    old = plain.serve("--handoff", path)
    other.bind("")
    for message in [b"lull\1A\0\0", b"lull\1S\0\0"]:
        other.sendmsg([message], NOBODY, 0, path)
        assert socket.recv_fds(other, 100, 10)[:2] == (b"lull\1D\0\0", [])
    assert_serves(plain, old)
    assert not old.process.find_log("drain")
