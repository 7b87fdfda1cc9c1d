"""Measures lull beside other gRPC implementations. docs/performance.md gives the method."""
import argparse
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from bench import page
from bench.measures import Bench
from bench.programs import Failure, Programs
from bench.results import Result
from bench.rows import Row, all_rows, shape_row
from support.paths import SOURCE
from support.protos import GRPC_PROTOS


def parse() -> tuple[argparse.Namespace, dict[str, Row]]:
    known = all_rows()
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__, epilog="rows: " + " ".join(known))
    parser.add_argument("rows", nargs="*", metavar="ROW", help="by default all; a unary load of "
                        "your own is CONNECTIONS,STREAMS,SUBMESSAGES,BLOB_BYTES")
    parser.add_argument("--seconds", type=float, default=0.7, help="of one turn (default: 0.7)")
    parser.add_argument("--rounds", type=int, default=9, help="turns for each (default: 9)")
    parser.add_argument("--only-lull", action="store_true", help="leave the peers out")
    parser.add_argument("--proto", nargs=2, metavar=("ROOT", "FILE"), help="for the row rpcgen",
                        default=[GRPC_PROTOS, "grpc/channelz/v1/channelz.proto"])
    parser.add_argument("--write", action="store_true",
                        help="put the table and a chart into docs/performance.md")
    options = parser.parse_args()
    if options.seconds <= 0 or options.rounds < 1:
        parser.error("--seconds and --rounds must be positive")
    if options.write and (options.rows or options.only_lull):
        parser.error("--write takes a run of every row, with the peers")
    rows = {}
    for name in options.rows or known:
        try:
            rows[name] = known.get(name) or shape_row(name)
        except ValueError:
            parser.error(f"no such row: {name} (there are {', '.join(known)})")
    return options, rows


def setting(bench: Bench) -> str:
    size = (bench.proto_root / bench.proto_file).stat().st_size
    return "\n\n".join(textwrap.fill(paragraph, 100) for paragraph in [
        f"Measured by `./dev bench --write` on {page.hardware()}. Each figure is the median of "
        f"{bench.rounds} turns of {bench.seconds:g} s. `rpcgen` read `{bench.proto_file}` "
        f"({size / 1e3:.0f} KB).", f"Versions: {page.versions()}."])


def main() -> int:
    options, rows = parse()
    results, failed = [], []
    with tempfile.TemporaryDirectory(prefix="lull-bench-") as folder:
        bench = Bench(Programs(Path(folder)), options.seconds, options.rounds,
                      Path(options.proto[0]), options.proto[1], options.only_lull)
        for name, row in rows.items():
            try:
                figures = bench.run(row.measure)
                results.append(Result(name, row.title, row.unit, row.target, figures))
                print(results[-1], flush=True)
            except (Failure, AssertionError, OSError, pytest.fail.Exception,
                    pytest.skip.Exception) as error:
                print(f"{name}: {error}", file=sys.stderr)
                failed.append(name)
    if failed:
        print("could not be measured:", *failed, file=sys.stderr)
    elif options.write:
        page.write(SOURCE / "docs/performance.md", results, setting(bench))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
