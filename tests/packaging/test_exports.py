"""The libraries show users the public API, all of it, and no name that could clash with theirs."""
import re

from support.commands import run
from support.paths import SOURCE, built


def defined_symbols(library, *options):
    lines = run("nm", "--defined-only", "--extern-only", *options, built(library)).splitlines()
    symbols = [line.split() for line in lines]
    # Absolute symbols name versions, and names that start with __ are a sanitizer's.
    return {symbol[2].split("@")[0] for symbol in symbols
            if len(symbol) == 3 and symbol[1] != "A" and not symbol[2].startswith("__")}


def declared_functions():
    text = "".join(path.read_text() for path in (SOURCE / "lib/include/lull").glob("*.h"))
    return set(re.findall(r"^(?!static|typedef)\w[\w *]*\b(lull_\w+)\(", text, re.MULTILINE))


def test_the_shared_library_has_a_soname():
    assert "soname: [liblull.so.0]" in run("readelf", "--dynamic", built(".libs/liblull.so"))


def test_the_shared_library_exports_the_public_functions_and_the_well_known_types():
    exported = defined_symbols(".libs/liblull.so", "--dynamic")
    assert "google__protobuf__timestamp__descriptor" in exported
    own = {name for name in exported if not name.startswith("google__protobuf__")}
    assert own == declared_functions()
    assert [name for name in own if name.startswith("lull__")] == []


def test_the_static_library_keeps_to_its_prefixes():
    names = defined_symbols(".libs/liblull.a")
    assert "lull_version" in names
    assert [name for name in names if not name.startswith(("lull_", "google__protobuf__"))] == []
