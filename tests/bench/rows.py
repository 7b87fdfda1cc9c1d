"""The rows of the table: the work, how it is measured, and the target."""
from collections.abc import Callable
from typing import NamedTuple

from bench.load import Load, parcel, streaming, unary
from bench.measures import ALL, FULL, Bench, Figures
from bench.programs import BOTH_CPUS
from bench.results import (Target, cost_within, lowest, none_at_all, time_within, times_fastest,
                           under)

CALLS = "calls per CPU-second"
MESSAGES = "messages per CPU-second"
METADATA = {"grpc-timeout": "30S"} | {f"x-entry-{i}": f"value-{i}-of-the-ten" for i in range(10)}


class Row(NamedTuple):
    title: str
    unit: str
    target: Target
    measure: Callable[[Bench], Figures]


def small() -> Load:
    return unary(50, 20, parcel())


def unbatched() -> Load:
    return unary(50, 1, parcel())


def unary_row(title: str, factor: float, call: Load) -> Row:
    return Row(f"Unary, {title}", CALLS, times_fastest(factor),
               lambda bench: bench.servers(ALL, call))


def small_row(title: str, mode: str = "loop", tls: bool = False) -> Row:
    return Row(f"Unary, {title}", CALLS, times_fastest(3),
               lambda bench: bench.servers(FULL, small(), mode=mode, tls=tls))


def stream_row(title: str, call: Load) -> Row:
    return Row(title, MESSAGES, times_fastest(2), lambda bench: bench.servers(FULL, call))


def scale_row(title: str, measure: Callable[[Bench], Figures]) -> Row:
    return Row(title, CALLS, cost_within(1.5), measure)


def shape_row(shape: str) -> Row:
    """A unary row from CONNECTIONS,STREAMS,SUBMESSAGES,BLOB_BYTES. Raises ValueError."""
    connections, streams, stops, blob_bytes = map(int, shape.split(","))
    if min(connections, streams) < 1 or min(stops, blob_bytes) < 0:
        raise ValueError(shape)
    return unary_row(shape, 1.5, unary(connections, streams, parcel(stops, blob_bytes)))


def all_rows() -> dict[str, Row]:
    kinds = {"Upload": "Client streaming", "Download": "Server streaming",
             "Chat": "Bidirectional streaming"}
    sizes = {"100": ("100 bytes", parcel(blob_bytes=32), 1000),
             "64k": ("64 KB", parcel(blob_bytes=64 << 10), 32)}
    many_paths = [f"/bench.v1.Echo{i:03}/Say" for i in range(1000)]
    return {
        "small": unary_row("small", 2.5, small()),
        "10k": unary_row("10 KB", 2, unary(50, 4, parcel(blob_bytes=10 << 10))),
        "1m": unary_row("1 MB", 2, unary(4, 2, parcel(blob_bytes=1 << 20))),
        "unbatched": unary_row("one call at a time on each connection", 1.5, unbatched()),
        "rich": unary_row("with deadline, metadata and 200 submessages", 1.5,
                          unary(50, 20, parcel(stops=200), headers=METADATA)),
        "tls": small_row("over TLS", tls=True),
        "pool": small_row("on a worker pool", "pool"),
        "thread": small_row("answered from another thread", "thread"),
        **{f"{method.lower()}-{size}": stream_row(f"{kind}, {text}",
                                                  streaming(method, message, count))
           for method, kind in kinds.items() for size, (text, message, count) in sizes.items()},
        "async": Row("Client, asynchronous", CALLS, times_fastest(3),
                     lambda bench: bench.async_clients(100)),
        "blocking-median": Row("Client, blocking, median latency", "µs", lowest(),
                               lambda bench: bench.blocking_clients(50)),
        "blocking-p99": Row("Client, blocking, p99 latency", "µs", lowest(),
                            lambda bench: bench.blocking_clients(99)),
        "latency": Row("Server p99 latency at half of gRPC C++'s peak", "µs", lowest(),
                       lambda bench: bench.server_latency(small())),
        "tasks": Row("Executor tasks from another thread", "tasks per CPU-second",
                     times_fastest(2), lambda bench: bench.tasks(1000)),
        "memory": Row("Memory per idle connection, of 10,000", "KB", under(16),
                      lambda bench: bench.idle_memory(10_000)),
        "methods": scale_row("1,000 methods", lambda bench: bench.server_at_scale(
            unary(50, 20, parcel(), many_paths), small(), mode="methods")),
        "streams": scale_row("1,000 streams on a connection", lambda bench: bench.server_at_scale(
            unary(1, 1000, parcel()), small())),
        "connections": scale_row("10,000 connections", lambda bench: bench.server_at_scale(
            unary(10_000, 1, parcel()), unbatched())),
        "backends": scale_row("100 backends", lambda bench: bench.backends(100, 20)),
        "loops": scale_row("Two loops on two CPUs", lambda bench: bench.server_at_scale(
            small(), small(), cpus=BOTH_CPUS)),
        "rpcgen": Row("Generating code", "CPU-ms", time_within(2), Bench.generators),
        "deploys": Row("Calls lost per deploy", "calls", none_at_all(), Bench.lost_calls),
    }
