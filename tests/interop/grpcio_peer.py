"""gRPC's interoperability cases on grpcio, with the messages of gRPC's own test.proto."""
import contextlib
import os
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc
import pytest

from support import protos
from support.ports import HOST, free_port

TEST = protos.load("grpc/testing/test.proto", protos.GRPC_PROTOS)
Code = grpc.StatusCode
CODES = {code.value[0]: code for code in Code}
GZIP = grpc.Compression.Gzip
INITIAL = ("x-grpc-test-echo-initial", "test_initial_metadata_value")
TRAILING = ("x-grpc-test-echo-trailing-bin", b"\xab\xab\xab")
LARGE_REQUEST_BYTES, LARGE_RESPONSE_BYTES = 271828, 314159
REQUEST_SIZES, RESPONSE_SIZES = (27182, 8, 1828, 45904), (31415, 9, 2653, 58979)


def zeros(size: int) -> dict[str, bytes]:
    return {"body": bytes(size)}


@contextlib.contextmanager
def serving(handler: grpc.GenericRpcHandler, credentials: grpc.ServerCredentials | None = None,
            options: Iterable[tuple[str, object]] = ()) -> Iterator[int]:
    """Runs a grpcio server in this process, and gives its port."""
    port = free_port()
    with ThreadPoolExecutor(8) as threads:
        server = grpc.server(threads, [handler], options=list(options))
        if credentials:
            server.add_secure_port(f"{HOST}:{port}", credentials)
        else:
            server.add_insecure_port(f"{HOST}:{port}")
        server.start()
        try:
            yield port
        finally:
            server.stop(None).wait()


class Servicer:
    def _echo_metadata(self, context: Any) -> None:
        sent = context.invocation_metadata()
        context.send_initial_metadata([entry for entry in sent if entry[0] == INITIAL[0]])
        context.set_trailing_metadata([entry for entry in sent if entry[0] == TRAILING[0]])

    def _echo_status(self, request: Any, context: Any) -> None:
        if request.response_status.code:
            context.abort(CODES[request.response_status.code], request.response_status.message)

    def EmptyCall(self, request: Any, context: Any) -> Any:
        return request

    def UnaryCall(self, request: Any, context: Any) -> Any:
        if request.response_compressed.value:
            context.set_compression(GZIP)
        self._echo_metadata(context)
        self._echo_status(request, context)
        return TEST.SimpleResponse(payload=zeros(request.response_size))

    def StreamingInputCall(self, requests: Iterator[Any], context: Any) -> Any:
        return TEST.StreamingInputCallResponse(
            aggregated_payload_size=sum(len(request.payload.body) for request in requests))

    def StreamingOutputCall(self, request: Any, context: Any) -> Iterator[Any]:
        return self.FullDuplexCall([request], context)

    def FullDuplexCall(self, requests: Iterable[Any], context: Any) -> Iterator[Any]:
        context.set_compression(GZIP)
        self._echo_metadata(context)
        for request in requests:
            self._echo_status(request, context)
            for wanted in request.response_parameters:
                if not wanted.compressed.value:
                    context.disable_next_message_compression()
                yield TEST.StreamingOutputCallResponse(payload=zeros(wanted.size))


class Cases(contextlib.AbstractContextManager["Cases"]):
    """The client: each public method is a case. grpcio cannot tell if a response was compressed."""

    def __init__(self, connect: Callable[[], grpc.Channel], flags: dict[str, int]) -> None:
        self._connect, self._flags = connect, flags
        self._open()
        self._requests: queue.Queue[Any] = queue.Queue()

    def __exit__(self, *exception: object) -> None:
        self._requests.put(None)
        self._channel.close()

    def _open(self) -> None:
        self._channel = self._connect()
        self._stub = TEST.stub(self._channel, "TestService")

    def _start_large(self, fields: dict[str, Any] = {}, **options: Any) -> Any:
        return self._stub.UnaryCall.future(TEST.SimpleRequest(
            payload=zeros(LARGE_REQUEST_BYTES), response_size=LARGE_RESPONSE_BYTES, **fields),
            **options)

    def _conclude_large(self, call: Any) -> None:
        assert call.result().payload.body == bytes(LARGE_RESPONSE_BYTES)

    def _start_duplex(self, **options: Any) -> Any:
        return self._stub.FullDuplexCall(iter(self._requests.get, None), **options)

    def _ping(self, call: Any, size: int, response_size: int) -> None:
        self._requests.put(TEST.StreamingOutputCallRequest(
            payload=zeros(size), response_parameters=[{"size": response_size}]))
        assert next(call).payload.body == bytes(response_size)

    def _conclude_duplex(self, call: Any) -> None:
        self._requests.put(None)
        assert list(call) == [] and call.code() == Code.OK

    def _download(self, wanted: list[dict[str, Any]]) -> None:
        responses = self._stub.StreamingOutputCall(
            TEST.StreamingOutputCallRequest(response_parameters=wanted))
        assert [each.payload.body for each in responses] == [bytes(each["size"]) for each in wanted]

    def _echo_status(self, message: str) -> dict[str, Any]:
        status = {"code": 2, "message": message}
        call = self._stub.UnaryCall.future(TEST.SimpleRequest(response_status=status))
        assert (call.code(), call.details()) == (Code.UNKNOWN, message)
        return status

    def empty_unary(self) -> None:
        assert self._stub.EmptyCall(TEST.Empty()).ByteSize() == 0

    def large_unary(self) -> None:
        self._conclude_large(self._start_large())

    def client_compressed_unary(self) -> None:
        expected = {"expect_compressed": {"value": True}}
        assert self._start_large(expected).code() == Code.INVALID_ARGUMENT
        self._conclude_large(self._start_large(expected, compression=GZIP))
        self._conclude_large(self._start_large({"expect_compressed": {"value": False}}))

    def server_compressed_unary(self) -> None:
        for value in (True, False):
            self._conclude_large(self._start_large({"response_compressed": {"value": value}}))

    def client_streaming(self) -> None:
        requests = (TEST.StreamingInputCallRequest(payload=zeros(size)) for size in REQUEST_SIZES)
        assert self._stub.StreamingInputCall(requests).aggregated_payload_size == 74922

    def client_compressed_streaming(self) -> None:
        # grpcio's client has no switch for one message, but leaves alone one that would not shrink.
        requests = [TEST.StreamingInputCallRequest(payload=payload, expect_compressed=expected)
                    for payload, expected in ((zeros(27182), {"value": True}),
                                              ({"body": os.urandom(45904)}, {"value": False}))]
        upload = self._stub.StreamingInputCall
        assert upload.future(iter(requests[:1])).code() == Code.INVALID_ARGUMENT
        assert upload(iter(requests), compression=GZIP).aggregated_payload_size == 73086

    def server_streaming(self) -> None:
        self._download([{"size": size} for size in RESPONSE_SIZES])

    def server_compressed_streaming(self) -> None:
        self._download([{"size": 31415, "compressed": {"value": True}},
                        {"size": 92653, "compressed": {"value": False}}])

    def ping_pong(self) -> None:
        call = self._start_duplex()
        for sizes in zip(REQUEST_SIZES, RESPONSE_SIZES):
            self._ping(call, *sizes)
        self._conclude_duplex(call)

    def empty_stream(self) -> None:
        self._conclude_duplex(self._start_duplex())

    def custom_metadata(self) -> None:
        unary = self._start_large(metadata=[INITIAL, TRAILING])
        self._conclude_large(unary)
        duplex = self._start_duplex(metadata=[INITIAL, TRAILING])
        self._ping(duplex, LARGE_REQUEST_BYTES, LARGE_RESPONSE_BYTES)
        self._conclude_duplex(duplex)
        for call in (unary, duplex):
            assert INITIAL in call.initial_metadata() and TRAILING in call.trailing_metadata()

    def status_code_and_message(self) -> None:
        status = self._echo_status("test status message")
        call = self._stub.FullDuplexCall(
            iter([TEST.StreamingOutputCallRequest(response_status=status)]))
        assert (call.code(), call.details()) == (Code.UNKNOWN, status["message"])

    def special_status_message(self) -> None:
        self._echo_status("\t\ntest with whitespace\r\nand Unicode BMP ☺ and non-BMP 😈\t\n")

    def unimplemented_method(self) -> None:
        assert self._stub.UnimplementedCall.future(TEST.Empty()).code() == Code.UNIMPLEMENTED

    def unimplemented_service(self) -> None:
        method = TEST.stub(self._channel, "UnimplementedService").UnimplementedCall
        assert method.future(TEST.Empty()).code() == Code.UNIMPLEMENTED

    def cancel_after_begin(self) -> None:
        call = self._stub.StreamingInputCall.future(iter(self._requests.get, None))
        assert call.cancel() and call.code() == Code.CANCELLED

    def cancel_after_first_response(self) -> None:
        call = self._start_duplex()
        self._ping(call, REQUEST_SIZES[0], RESPONSE_SIZES[0])
        assert call.cancel() and call.code() == Code.CANCELLED

    def timeout_on_sleeping_server(self) -> None:
        call = self._start_duplex(timeout=0.001)
        self._requests.put(TEST.StreamingOutputCallRequest(payload=zeros(REQUEST_SIZES[0])))
        with pytest.raises(grpc.RpcError):
            next(call)
        assert call.code() == Code.DEADLINE_EXCEEDED

    def concurrent_large_unary(self) -> None:
        for call in [self._start_large() for _ in range(self._flags["concurrent_calls"])]:
            self._conclude_large(call)

    def rpc_soak(self) -> None:
        for _ in range(self._flags["soak_iterations"]):
            self.large_unary()

    def channel_soak(self) -> None:
        for _ in range(self._flags["soak_iterations"]):
            self.large_unary()
            self._channel.close()
            self._open()

    def long_lived_channel(self) -> None:
        for number in range(self._flags["soak_iterations"]):
            time.sleep(self._flags["iteration_interval"] if number else 0)
            self.large_unary()
