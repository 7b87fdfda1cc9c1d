"""A proxy made of a raw handler and raw calls, between grpcio and a lull server."""
import queue

import grpc
import pytest

from interop.grpcio_peer import Cases
from interop.programs import DOWNLOAD, UNARY, Code, Note, rich_status
from support.ports import HOST, free_port
from support.process import PATIENCE_SECONDS


@pytest.fixture
def backend(programs):
    return programs.serve()


@pytest.fixture
def proxy(programs, backend):
    return programs.serve(backend=backend.address)


def test_the_interoperability_cases_pass_through(programs):
    proxy = programs.serve(backend=programs.serve("interop-server").address)
    sizes = {"concurrent_calls": 20, "soak_iterations": 1}
    for case in vars(Cases):
        if not case.startswith(("_", "client_compressed")):  # compression belongs to one hop
            with Cases(lambda: grpc.insecure_channel(proxy.address), sizes) as cases:
                getattr(cases, case)()


def test_a_deadline_and_a_rich_status_pass_through(programs, proxy):
    call = programs.stub(proxy).Unary.future(Note(number=9, text="☺"), timeout=3600)
    trailers = dict(call.trailing_metadata())
    assert (call.code(), call.details()) == (Code.FAILED_PRECONDITION, "☺")
    assert trailers["grpc-status-details-bin"] == rich_status(9, "☺", "☺")
    assert 3600 - PATIENCE_SECONDS < int(trailers["ns-left"]) / 1e9 < 3700


def test_early_headers_and_cancellation_pass_through(programs, proxy, backend):
    requests = queue.Queue()
    call = programs.stub(proxy).Chat(iter(requests.get, None), metadata=[("x-word", "one")])
    assert ("x-word", "one") in call.initial_metadata()
    call.cancel()
    backend.wait_log("Chat ended with CANCELLED")
    requests.put(None)


def test_back_pressure_passes_through(programs, proxy, backend):
    note = Note(number=1 << 30, data=bytes(100_000))
    stalled = programs.raw_client(proxy, give_credit=False)
    stream = stalled.start(DOWNLOAD, note.SerializeToString())
    stalled.read_until(lambda: stream.data)
    note.number = 1000
    assert sum(1 for _ in programs.stub(proxy).Download(note)) == 1000
    stalled.close()
    assert int(backend.wait_log(r"the download stopped after (\d+)", 2)[1]) * 100_000 < 32e6


def test_a_backend_that_is_down_is_unavailable(programs):
    proxy = programs.serve(backend=f"{HOST}:{free_port()}")
    stream = programs.raw_client(proxy).call(UNARY, b"")
    assert stream.status == 14 and "refused" in stream.status_message
