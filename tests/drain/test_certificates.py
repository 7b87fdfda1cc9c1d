"""Certificates that are renewed under a running server."""
import ssl

import pytest

from drain.harness import OK, RawClient
from support.peer import connect
from support.process import wait_until
from support.tls import Tls


def served_name(server, tls):
    with connect(server.address, tls.client_context()) as sock:
        return dict(*sock.getpeercert()["subject"])["commonName"]


@pytest.fixture
def tls(tmp_path):
    """This test's own, since it changes the files."""
    return Tls(tmp_path)


@pytest.mark.parametrize("fleet", ["tls"], indirect=True)
def test_a_renewal_takes_effect_once_it_is_whole_and_spares_open_calls(fleet, tls):
    def kept_the_old():
        assert served_name(server, tls) == "server"
        return server.process.find_log("does not match the certificate; keeping the old settings")

    server = fleet.serve()
    client = fleet.raw(server.address)
    chat = client.begin_chat()
    renewed = tls.authority.issue("renewed")

    tls.server.certificate.write_bytes(renewed.certificate.read_bytes())
    wait_until(kept_the_old, "the server to notice the half-written pair")
    tls.server.key.unlink()
    tls.server.key.symlink_to(renewed.key)
    wait_until(lambda: served_name(server, tls) == "renewed", "the new certificate")

    assert client.end_chat(chat) == OK
    client.close()
    assert server.process.stop() == 0


@pytest.mark.parametrize("fleet", ["tls"], indirect=True)
def test_a_client_with_tls_1_2_is_served_and_drained(fleet, tls):
    context = tls.client_context()
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    server = fleet.serve()
    with RawClient(fleet, connect(server.address, context)) as client:
        chat = client.begin_chat()
        server.drain_until("finish")
        assert client.end_chat(chat) == OK
        client.leave()
    assert server.report().completed == 1
