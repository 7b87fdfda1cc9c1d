"""systemd's socket activation and notification."""
import os
import re
import socket
import subprocess

import pytest

from drain.harness import OK, Server
from drain.host import documented, fetch
from drain.load import Load
from support.paths import built, program
from support.ports import HOST, free_port
from support.process import PATIENCE_SECONDS


@pytest.fixture(params=["file", "abstract"])
def manager(request, tmp_path, monkeypatch):
    """Where servers started from now on send their notifications."""
    monkeypatch.chdir(tmp_path)
    name = "notify" if request.param == "file" else f"@lull-test-{free_port()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sock:
        sock.bind(name.replace("@", "\0"))
        sock.settimeout(PATIENCE_SECONDS)
        monkeypatch.setenv("NOTIFY_SOCKET", name)
        yield sock


def test_passed_sockets_are_matched_by_address(plain):
    port, admin = free_port(), free_port()
    server = plain.processes.start(
        program("systemd-socket-activate"), "-l", f"{HOST}:{admin}", "-l", f"{HOST}:{port}",
        built("drain-server"), "--listen", f"{HOST}:{port}", "--admin", f"{HOST}:{admin}")
    server.wait_listening(port)
    with plain.raw(f"{HOST}:{port}") as client:
        assert client.wait(client.begin()).status == OK
    assert fetch(admin, "/readyz")[0] == 200
    assert server.stop() == 0


def activate(fleet, listener, ledger, pid="$$"):
    """As systemd starts the manual's service: it keeps the socket, and passes it as number 3."""
    settings = dict(re.findall(r"^Environment=(\w+)=(.*)", documented("ini")[1], re.MULTILINE))
    process = fleet.processes.start(
        "sh", "-c", f'LISTEN_PID={pid} LISTEN_FDS=1 exec "$0" 3<&0 </dev/null',
        built("drain-server"), stdin=listener,
        env={"PORT": listener.getsockname()[1], "LEDGER_FILE": ledger, **settings})
    return Server(process, ledger)


def test_restarts_on_a_socket_that_systemd_keeps_lose_no_call(plain, go, tmp_path):
    with socket.create_server((HOST, free_port())) as listener:
        load = Load(plain, go, "%s:%d" % listener.getsockname())
        for restart in range(4):
            if restart:
                plain.servers[-1].signal()
                assert plain.servers[-1].report().aborted == 0
            plain.servers.append(activate(plain, listener, tmp_path / f"ledger-{restart}"))
            plain.servers[-1].process.wait_log("listening on ")
            load.wait_reaching(plain.servers[-1])
        load.finish()


def test_sockets_meant_for_another_process_are_left_alone(plain, tmp_path):
    with socket.create_server((HOST, free_port())) as listener:
        server = activate(plain, listener, tmp_path / "ledger", pid=os.getpid()).process
        assert server.wait() == 1
    assert "Address already in use" in server.log


def test_a_server_says_when_it_is_ready_and_when_it_stops(plain, manager):
    server = plain.serve()
    assert manager.recv(100) == b"READY=1"
    server.signal()
    assert manager.recv(100) == b"STOPPING=1"
    assert server.report().aborted == 0


def test_a_handoff_moves_the_main_process_and_stops_nothing(plain, manager):
    old = plain.serve("--handoff", "handoff")
    new = plain.serve("--handoff", "handoff", port=old.port)
    assert old.report().aborted == 0
    for server in (old, new):
        assert manager.recv(100) == b"MAINPID=%d\nREADY=1" % server.process.pid
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(100)


def test_a_manager_that_is_gone_costs_only_a_log_line(processes):
    server = processes.serve("drain-server", env={"NOTIFY_SOCKET": "/nonexistent/notify",
                                                  "LULL_DRAIN_QUIET": "10ms"})
    assert server.stop() == 0
    assert "cannot notify systemd at /nonexistent/notify" in server.log


def test_the_units_in_the_manual_are_valid(tmp_path):
    units = [tmp_path / text.split()[1] for text in documented("ini")]
    for unit, text in zip(units, documented("ini")):
        unit.write_text(re.sub("(?<=ExecStart=).*", "/bin/true", text))
    (tmp_path / "basic.target").write_text("[Unit]\n")
    # As a user's units, because those of the system need a /run/systemd.
    verdict = subprocess.run([program("systemd-analyze"), "--user", "verify", "--man=no", *units],
                             env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)},
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert len(units) == 2 and verdict.returncode == 0 and "hello." not in verdict.stdout
