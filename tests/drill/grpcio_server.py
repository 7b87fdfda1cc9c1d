"""A stock server for the drill to find fault with. On SIGTERM it stops gracefully, at once.

Its argument says what it writes to the ledger for each call."""
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

ledger = os.open(os.environ.get("LEDGER_FILE", os.devnull), os.O_WRONLY | os.O_APPEND)


def record(request: bytes, context: grpc.ServicerContext) -> bytes:
    metadata = dict(context.invocation_metadata())
    if sys.argv[1] == "guarded" and (metadata.get("token"), request) != ("a: b", b"\x08\x01"):
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "who are you?\x1b[2J")
    call_id = metadata.get("lull-drill-id", "")
    runs = {"7-twice": 1 + (call_id == "7"), "not-7": call_id != "7", "nothing": 0}
    os.write(ledger, f"{call_id}\r\n".encode() * runs.get(sys.argv[1], 1))
    return request


def main() -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    server = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler(
        "ledger.v1.Ledger", {"Record": grpc.unary_unary_rpc_method_handler(record)})])
    server.add_insecure_port(f"127.0.0.1:{os.environ['PORT']}")
    server.start()
    while not stopping.wait(0.05):  # another thread may be the one that takes the signal
        pass
    server.stop(10).wait()


if __name__ == "__main__":
    main()
