"""The contract of ledger-server, on which outside checks rely."""
import time
from signal import SIGINT

import grpc

from support.protos import load

LEDGER = load("ledger.proto")


def test_it_waits_records_and_echoes_without_holding_up_other_calls(processes, tmp_path):
    ledger = tmp_path / "ledger"
    ledger.write_text("7\n")
    server = processes.serve("ledger-server", env={"LEDGER_FILE": ledger})
    with grpc.insecure_channel(server.address) as channel:
        record = LEDGER.stub(channel, "Ledger").Record
        quick, slow = LEDGER.Entry(id=2**64 - 1, payload=b"\0\1"), LEDGER.Entry(id=2, work_ms=300)
        waiting = [record.future(LEDGER.Entry(id=1, work_ms=2**32 - 1)) for _ in range(200)]
        started = time.monotonic()
        assert (record(quick, timeout=60), record(slow, timeout=60)) == (quick, slow)
        assert time.monotonic() - started >= 0.3
        assert not any(call.done() for call in waiting)
    assert server.stop(SIGINT) == 0
    assert ledger.read_text() == f"7\n{2**64 - 1}\n2\n"
