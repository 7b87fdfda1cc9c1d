"""dns: targets, with a name server of the test's own."""
import socket
import socketserver
import struct
import threading

import pytest

from client.rig import connected, served
from support.ports import HOST
from support.process import wait_until

HEADER = struct.Struct(">HHHHHH")
TYPE_A, ANSWER, NO_SUCH_NAME = 1, 0x8180, 3


class NameServer(socketserver.UDPServer):
    """Gives `hosts` for any name: an error if there are none, and no answer at all for None."""

    def __init__(self):
        super().__init__((HOST, 0), socketserver.BaseRequestHandler)
        self.hosts = []
        self.questions = 0

    def target(self, port):
        return f"dns://{HOST}:{self.server_address[1]}/shop.test:{port}"

    def finish_request(self, request, sender):
        packet, hosts = request[0], self.hosts
        question = packet[HEADER.size:packet.index(0, HEADER.size) + 5]
        self.questions += 1
        if hosts is None:
            return
        records = [struct.pack(">HHHIH", 0xC000 | HEADER.size, TYPE_A, 1, 0, 4)
                   + socket.inet_aton(host) for host in hosts if question[-3] == TYPE_A]
        flags = ANSWER if hosts else ANSWER | NO_SUCH_NAME
        self.socket.sendto(HEADER.pack(HEADER.unpack_from(packet)[0], flags, 1, len(records), 0, 0)
                           + question + b"".join(records), sender)


@pytest.fixture
def names():
    with NameServer() as name_server:
        threading.Thread(target=name_server.serve_forever, args=[0.02]).start()
        yield name_server
        name_server.shutdown()


@pytest.mark.parametrize("scheme", ["", "dns:", "dns:///"])
def test_the_hosts_file_is_read(new_client, server, scheme):
    connection = connected(new_client(f"{scheme}localhost:{server.port}"), server)
    assert connection.streams[1].headers[":authority"] == f"localhost:{server.port}"


def test_round_robin_uses_every_address_of_a_name(new_client, new_server, server, names):
    twin = new_server("127.0.0.2", server.port).listen()
    names.hosts = [HOST, "127.0.0.2"]
    client = new_client(names.target(server.port), round_robin=True)
    first = connected(client, server)
    second = twin.accept()
    client.process.wait_log("^opened", 2)
    client.start(), client.start()
    assert {each.take().headers["id"] for each in (first, second)} == {"2", "3"}


def test_a_name_is_looked_up_again_when_its_server_leaves(new_client, new_server, server, names):
    names.hosts = [HOST]
    client = new_client(names.target(server.port))
    connected(client, server)
    successor = new_server("127.0.0.2", server.port).listen()
    names.hosts = ["127.0.0.2"]
    server.close()
    client.process.wait_log("^closed")
    connected(client, successor)


def test_the_last_good_list_survives_a_failed_look_up(new_client, server, names):
    names.hosts = [HOST]
    client = new_client(names.target(server.port))
    connection = connected(client, server)
    names.hosts = []
    connection.go_away(1)
    client.process.wait_log("cannot resolve")
    assert served(client, connected(client, server))


def test_an_unknown_name_fails_calls_until_it_appears(new_client, server, names):
    client = new_client(names.target(server.port))
    outcome = client.call()
    assert outcome.code == "UNAVAILABLE" and 'cannot resolve "shop.test"' in outcome.message
    names.hosts = [HOST]
    connected(client, server)


def test_a_silent_name_server_holds_up_neither_deadline_nor_close(new_client, names):
    names.hosts = None
    client = new_client(names.target(1))
    assert client.call(timeout_ms=100).code == "DEADLINE_EXCEEDED"
    wait_until(lambda: names.questions, "a question")
    client.close()
