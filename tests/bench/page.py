"""Writes a run's table and chart into the manual."""
import os
import platform
import re
from collections.abc import Sequence
from html import escape
from pathlib import Path

from bench.programs import Failure, output
from bench.results import Result, number

BEGIN, END = "<!-- ./dev bench --write: begin -->", "<!-- ./dev bench --write: end -->"
PACKAGES = {
    "gRPC C++": "libgrpc++-dev", "grpc-go": "golang-google-grpc-dev", "hyper": "librust-hyper-dev",
    "prost": "librust-prost-dev", "Netty": "libnetty-java", "protoc": "protobuf-compiler",
    "protobuf-c": "libprotobuf-c-dev", "nghttp2": "libnghttp2-dev", "libevent": "libevent-dev"}
COMPILERS = {"gcc": ["gcc", "--version"], "Go": ["go", "version"], "rustc": ["rustc", "--version"],
             "Java": ["java", "--version"]}


def versions() -> str:
    commands = {name: ["dpkg-query", "-W", "-f${source:Upstream-Version}", package]
                for name, package in PACKAGES.items()} | COMPILERS
    return ", ".join(name + " " + re.findall(r"\d+(?:\.\d+)+", output(*command))[0]
                     for name, command in commands.items())


def hardware() -> str:
    model = re.findall(r"Model name:\s*(.*)", output("env", "LC_ALL=C", "lscpu"))[0]
    kernel = ".".join(platform.release().split(".")[:2])
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    congestion = Path("/proc/sys/net/ipv4/tcp_congestion_control").read_text().strip()
    return (f"{len(os.sched_getaffinity(0))} CPUs ({model}), {system}, Linux {kernel} "
            f"with `{congestion}` congestion control")


def table(results: Sequence[Result]) -> str:
    lines = ["| Row | Work | Ratio | Target | | lull | Compared with | Unit |",
             "|---|---|--:|---|---|--:|---|---|"]
    lines += [f"| `{each.name}` | {each.title} | {each.ratio_text} | {each.target.text} "
              f"| {each.verdict} | {number(each.own)} | {each.listing(skip=1)} | {each.unit} |"
              for each in results]
    return "\n".join(lines)


def chart(results: Sequence[Result]) -> str:
    """A bar for each lead over the best peer, with a mark at its target."""
    bars = [(each, each.ratio, each.target.lead) for each in results
            if each.ratio and each.target.lead]
    left, span, top, pitch, longest = 390, 400, 56, 24, 8.0
    scale = span / min(longest, max(max(ratio, lead) for _, ratio, lead in bars))
    bottom = top + pitch * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + span + 70}" '
        f'height="{bottom + 16}" font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="22" font-weight="bold">lull as a multiple of the best peer</text>',
        f'<text x="12" y="40" fill="#666">The dashed line is the peer, and the mark the target. '
        f'Orange falls short. Bars stop at {longest:g}×.</text>']
    for i, (result, ratio, lead) in enumerate(bars):
        y, length = top + pitch * i, min(ratio, longest) * scale
        colour = "#3b7dbd" if result.verdict == "met" else "#e69138"
        parts += [
            f'<text x="{left - 8}" y="{y + 14}" text-anchor="end">{escape(result.title)}</text>',
            f'<rect x="{left}" y="{y + 2}" width="{length:.1f}" height="16" fill="{colour}"/>',
            f'<rect x="{left + lead * scale - 1:.1f}" y="{y}" width="2" height="20"/>',
            f'<text x="{left + max(length, lead * scale) + 6:.1f}" y="{y + 14}">'
            f'{result.ratio_text}</text>']
    parts += [f'<path d="M{left + scale:.1f} {top - 4}V{bottom}" stroke="#222" '
              'stroke-dasharray="3 3"/>', "</svg>\n"]
    return "\n".join(parts)


def write(page: Path, results: Sequence[Result], setting: str) -> None:
    """Replaces what is between the page's two marks, and the chart beside the page."""
    before, _, rest = page.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise Failure(f"{page} lacks the lines {BEGIN} and {END}")
    picture = page.with_suffix(".svg")
    picture.write_text(chart(results))
    page.write_text(f"{before}{BEGIN}\n\n![Ratios to the best peer]({picture.name})\n\n"
                    f"{table(results)}\n\n{setting}\n\n{END}{after}")
