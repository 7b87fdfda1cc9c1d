"""A server that runs out of descriptors."""
import os
import time
from pathlib import Path

from drain.harness import OK
from drain.host import metrics, out_of_descriptors
from support.peer import connect
from support.ports import HOST, free_port


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_it_refuses_new_clients_serves_old_ones_and_recovers(fleet):
    admin = free_port()
    server = fleet.serve("--admin", f"{HOST}:{admin}")
    client = fleet.raw(server.address)
    assert client.wait(client.begin()).status == OK

    with out_of_descriptors(server):
        probe = fleet.enter_context(connect(f"{HOST}:{admin}"))
        probe.sendall(b"GET /livez HTTP/1.0\r\n\r\n")
        for _ in range(20):
            with connect(server.address) as refused:
                assert refused.recv(1) == b""
        assert client.wait(client.begin()).status == OK
        before = cpu_seconds(server)
        time.sleep(1)
        assert cpu_seconds(server) - before < 0.1, "it spins"

    assert probe.recv(100).startswith(b"HTTP/1.0 200")
    assert metrics(admin)["connections_refused_total"] == 20
    later = fleet.raw(server.address)
    assert later.wait(later.begin()).status == OK


def test_it_still_drains(plain):
    server = plain.serve()
    client = plain.raw(server.address)
    chat = client.begin_chat()
    with out_of_descriptors(server):
        server.drain_until("finish")
    assert client.end_chat(chat) == OK
    client.leave()
    assert server.report().completed == 1
