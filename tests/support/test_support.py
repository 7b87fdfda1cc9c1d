"""The checks that the other tests rely on do fail when they should."""
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from support.paths import program
from support.peer import Peer, connect
from support.ports import free_port
from support.process import Processes, wait_until
from support.protos import load


def test_a_sanitizer_report_fails_the_test():
    with pytest.raises(AssertionError, match="LeakSanitizer"), Processes() as processes:
        processes.start("echo", "==1==ERROR: LeakSanitizer: detected memory leaks").wait()


def test_the_children_of_a_process_are_not_left_behind():
    def ended():
        try:
            return ") Z " in Path(f"/proc/{child}/stat").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True

    with Processes() as processes:
        child = processes.start("sh", "-c", "sleep 600 & echo $!; wait").wait_log(r"\d+")[0]
        assert not ended()
    wait_until(ended, "the child to end")


def test_a_missing_program_is_skipped_but_fails_in_ci(monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    with pytest.raises(pytest.skip.Exception):
        program("no-such-program")
    monkeypatch.setenv("CI", "1")
    with pytest.raises(pytest.fail.Exception):
        program("no-such-program")


def test_the_raw_peer_agrees_with_a_stock_server(tls):
    class Echo:
        def Record(self, entry, context):
            return entry

    ledger, address = load("ledger.proto"), f"127.0.0.1:{free_port()}"
    server = grpc.server(ThreadPoolExecutor(1), [ledger.handler("Ledger", Echo())])
    server.add_secure_port(address, tls.server_credentials())
    server.start()
    entry = ledger.Entry(id=1, payload=bytes(300_000))
    with grpc.secure_channel(address, tls.channel_credentials()) as channel:
        assert ledger.stub(channel, "Ledger").Record(entry) == entry
    with Peer(connect(address, tls.client_context())) as peer:
        stream = peer.call("/ledger.v1.Ledger/Record", entry.SerializeToString())
    server.stop(None).wait()
    assert (stream.status, stream.messages) == (0, [entry.SerializeToString()])
