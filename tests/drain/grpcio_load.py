"""The load program for grpcio; see load.py. A call on a channel of its own has an odd id."""
import itertools
import os
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import grpc

from support.protos import load

CALLERS = 3
MAX_PAUSE_SECONDS = 0.1
MAX_WORK_MS = 20
FRESH_SHARE = 0.1
MESSAGES = 3
DEADLINE_SECONDS = 60
FOLLOW_PERIOD_MS = 50
FOLLOW_RESULTS = 30

PROTO = load("drain.proto")
name, authority, *addresses = sys.argv[1:]
numbers = itertools.count(1)
stopping = threading.Event()


def dial() -> grpc.Channel:
    target = "ipv4:" + ",".join(addresses)
    options: list[tuple[str, object]] = [("grpc.use_local_subchannel_pool", 1)]
    if len(addresses) > 1:
        options.append(("grpc.lb_policy_name", "round_robin"))
    if not authority:
        return grpc.insecure_channel(target, options)
    return grpc.secure_channel(target, grpc.ssl_channel_credentials(Path(authority).read_bytes()),
                               [*options, ("grpc.ssl_target_name_override", "localhost")])


def jobs() -> Iterator[Any]:
    for _ in range(MESSAGES):
        yield PROTO.Job()
        time.sleep(random.randint(0, MAX_WORK_MS) / 1000)


def unary(stub: Any, **options: Any) -> bool:
    return stub.Unary(PROTO.Job(work_ms=random.randint(0, MAX_WORK_MS)), **options).sequence == 1


def upload(stub: Any, **options: Any) -> bool:
    return stub.Upload(jobs(), **options).sequence == MESSAGES


def download(stub: Any, **options: Any) -> bool:
    job = PROTO.Job(results=MESSAGES, result_bytes=20000, work_ms=random.randint(0, MAX_WORK_MS))
    return len(list(stub.Download(job, **options))) == MESSAGES


def chat(stub: Any, **options: Any) -> bool:
    return len(list(stub.Chat(jobs(), **options))) == MESSAGES


def follow(stub: Any, **options: Any) -> bool:
    """A stream that is long enough to be told to move."""
    job = PROTO.Job(results=FOLLOW_RESULTS, work_ms=FOLLOW_PERIOD_MS, move_when_told=True)
    got = [result.sequence for result in stub.Download(job, **options)]
    return got == list(range(1, len(got) + 1))


def keep_calling(lasting: grpc.Channel, kinds: list[Callable[..., bool]]) -> None:
    while not stopping.wait(random.uniform(0, MAX_PAUSE_SECONDS)):
        fresh = random.random() < FRESH_SHARE
        channel, call_id = dial() if fresh else lasting, f"{name}-{2 * next(numbers) + fresh}"
        try:
            whole = random.choice(kinds)(
                PROTO.stub(channel, random.choice(["OnLoop", "OnWorker"])),
                timeout=DEADLINE_SECONDS, metadata=[("lull-drill-id", call_id)])
            outcome = "0 " if whole else f"{grpc.StatusCode.DATA_LOSS.value[0]} wrong results"
        except grpc.RpcError as error:
            outcome = f"{error.code().value[0]} {error.details()!r}"
        os.write(sys.stdout.fileno(), f"{call_id} {outcome}\n".encode())
        if fresh:
            channel.close()


def main() -> None:
    def crash(failure: threading.ExceptHookArgs) -> None:
        traceback.print_exception(failure.exc_value)
        os._exit(1)

    threading.excepthook = crash
    with dial() as lasting:
        callers = [threading.Thread(target=keep_calling, args=[lasting, kinds])
                   for kinds in [[follow]] + CALLERS * [[unary, unary, upload, download, chat]]]
        for caller in callers:
            caller.start()
        sys.stdin.read()
        stopping.set()
        for caller in callers:
            caller.join()


if __name__ == "__main__":
    main()
