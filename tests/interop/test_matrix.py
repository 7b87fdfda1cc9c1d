"""gRPC's interoperability cases, with lull at either end, in plaintext and over TLS.

LULL_INTEROP_CALLS=1000 gives concurrent_large_unary its full size."""
import contextlib
import functools
import time
from signal import SIGINT

import grpc
import pytest

from interop.grpcio_peer import TEST, Cases, Servicer, serving
from support.go import SYSTEM_GOPATH
from support.paths import built, missing, scale
from support.ports import HOST
from support.process import Processes

CASES = [name for name in vars(Cases) if not name.startswith("_")]
SIZES = {"concurrent_calls": scale("LULL_INTEROP_CALLS", 40), "soak_iterations": 2,
         "iteration_interval": 1}
# Each client and server, and the cases for which the peer lacks a feature.
PAIRS = {
    ("lull", "lull"): [],
    ("grpcio", "lull"): [],
    ("go", "lull"): ["client_compressed_streaming"],  # it cannot compress just some messages
    # It cannot tell if a request was compressed.
    ("lull", "grpcio"): ["client_compressed_unary", "client_compressed_streaming"],
    # It compresses responses when the request was, and only then.
    ("lull", "go"): ["server_compressed_unary", "server_compressed_streaming"],
}


@pytest.fixture(scope="module")
def program(go):
    def find(peer, role):
        return built(f"interop-{role}") if peer == "lull" else go.build(
            "tests/interop/go", ["interop.proto"])
    return find


@pytest.fixture(scope="module")
def port_of(program, tls):
    """Each server is started when it is first needed. lull's must have cut no call in the end."""
    def stop(server):
        assert server.stop(SIGINT) == 0

    @functools.cache
    def start(peer, use_tls):
        if peer == "grpcio":
            return stack.enter_context(serving(TEST.handler("TestService", Servicer()),
                                               tls.server_credentials() if use_tls else None))
        server = processes.serve(
            str(program(peer, "server")), f"--use_tls={use_tls}",
            f"--tls_cert_file={tls.server.certificate}", f"--tls_key_file={tls.server.key}")
        if peer == "lull":
            stack.callback(stop, server)
        return server.port

    with Processes() as processes, contextlib.ExitStack() as stack:
        yield start


@pytest.mark.parametrize("use_tls", [False, True], ids=["plaintext", "tls"])
@pytest.mark.parametrize("client, server, case", [
    (*pair, case) for pair, lacking in PAIRS.items() for case in CASES if case not in lacking])
def test_case(processes, program, port_of, tls, client, server, case, use_tls):
    port = port_of(server, use_tls)
    if client == "grpcio":
        with Cases(lambda: grpc.secure_channel(f"{HOST}:{port}", tls.channel_credentials())
                   if use_tls else grpc.insecure_channel(f"{HOST}:{port}"), SIZES) as cases:
            getattr(cases, case)()
        return
    flags = {"server_port": port, "test_case": case, "use_tls": use_tls,
             "ca_file": tls.authority.certificate, **SIZES}
    run = processes.start(program(client, "client"),
                          *(f"--{name}={value}" for name, value in flags.items()))
    assert run.wait() == 0 and f"{case} passed" in run.log


@pytest.mark.parametrize("server, case", [
    (server, case) for (client, server), lacking in PAIRS.items() if client == "lull"
    for case in lacking])
def test_our_client_notices_a_feature_that_a_server_lacks(processes, port_of, server, case):
    run = processes.start(built("interop-client"), "--server_port", port_of(server, False),
                          "--test_case", case)
    assert run.wait() == 1 and ("INVALID_ARGUMENT" in run.log or "was_compressed" in run.log)


def test_our_client_has_the_same_cases(processes):
    run = processes.start(built("interop-client"), "--test_case=?")
    assert run.wait() == 2 and [line.strip() for line in run.lines[1:]] == CASES


def test_by_default_tls_uses_the_test_credentials_of_grpc(programs, processes):
    if not (SYSTEM_GOPATH / "src/google.golang.org/grpc/testdata/server1.pem").exists():
        missing("grpc-go")
    server = programs.serve("interop-server", use_tls=True)
    for name, status in (("foo.test.google.fr", 0), ("elsewhere.test", 1)):
        run = processes.start(built("interop-client"), f"--server_port={server.port}", "--use_tls",
                              "--use_test_ca", f"--server_host_override={name}")
        assert run.wait() == status


def test_our_server_pauses_before_a_response_as_asked(programs):
    request = TEST.StreamingOutputCallRequest(response_parameters=[
        {"size": 1, "interval_us": 50_000}, {"size": 2}, {"size": 3, "interval_us": 50_000},
        {"interval_us": 2_000_000_000}])
    with grpc.insecure_channel(programs.serve("interop-server").address) as channel:
        began = time.monotonic()
        call = TEST.stub(channel, "TestService").StreamingOutputCall(request)
        assert [len(next(call).payload.body) for _ in range(3)] == [1, 2, 3]
        assert time.monotonic() - began >= 0.1 and call.cancel()
