"""A long stream to a slow reader takes little memory at either end.

LULL_STREAM_MB=1000 runs every size of note at the full length. Pass -s to see the figures."""
import re
import subprocess
from pathlib import Path

import pytest

from support.paths import scale

MAX_RISE_BYTES = 32_000_000
PAUSES = 8


def peak_bytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10


def is_sanitized(process):
    """A sanitizer's own memory hides lull's, and so only the stream itself is checked."""
    return re.search(rb"__[at]san_init", Path(f"/proc/{process.pid}/exe").read_bytes())


@pytest.mark.parametrize("method", ["Upload", "Download"])
@pytest.mark.parametrize("size, megabytes", [(65536, 1000), (1000, 100), (4_000_000, 200)])
def test_a_reader_that_is_fast_enough_to_grow_its_window_and_then_stops(programs, method, size,
                                                                        megabytes):
    def stream(count, size):
        client = programs.call(server.port, subprocess.PIPE, method=method, notes=count, quiet=True,
                               number=count, bytes=size, pause_every=period)
        client.process.wait_log("^outcome ")
        peaks = peak_bytes(server), peak_bytes(client.process)
        client.process.close_input()
        assert client.outcome == "OK: "
        assert client.said("note" if method == "Upload" else "received")[0].split()[0] == str(count)
        return peaks

    count = scale("LULL_STREAM_MB", megabytes) * 10**6 // size + 1
    period = count // PAUSES
    server = programs.serve(pause_every=period)
    if is_sanitized(server):
        stream(32_000_000 // size, size)
        return
    rises = [after - before for before, after in zip(stream(1, 0), stream(count, size))]
    print(f"{method}, {count} of {size} bytes: server +{rises[0]}, client +{rises[1]} bytes")
    assert max(rises) <= MAX_RISE_BYTES
