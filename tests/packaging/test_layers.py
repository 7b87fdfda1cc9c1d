"""Includes point down the layers only, and each big dependency has one home."""
import posixpath
import re

import pytest

from support.paths import SOURCE

# From the bottom up. A folder may include its own headers, and those of folders before it.
LIBRARY = ["lib/include", "lib/base", "lib/executor", "lib/net", "lib/h2", "lib/wire", "lib/call",
           "lib/discovery"]
MAY_INCLUDE = {folder: LIBRARY[:i + 1] for i, folder in enumerate(LIBRARY)} | {
    "server": [*LIBRARY, "server"],
    "client": [*LIBRARY, "client"],
    "rpcgen": [*LIBRARY, "rpcgen"],
    # These show what a user can do.
    "server/examples": ["lib/include", "server/examples"],
    "client/examples": ["lib/include", "client/examples"],
    "tests/bin": ["lib/include", "tests/bin"],
}
ONLY_HOME = {"nghttp2/": "lib/h2", "openssl/": "lib/net"}


def layer_of(path):
    return max((folder for folder in MAY_INCLUDE if path.startswith(folder + "/")),
               key=len, default=None)


def find_header(path, name):
    """Where the compiler finds it, or None if it is not one of lull's sources."""
    for folder in [posixpath.dirname(path), "lib/include", "lib", ""]:
        header = posixpath.normpath(posixpath.join(folder, name))
        if (SOURCE / header).is_file():
            return header
    return None


def faults(path, text):
    layer = layer_of(path)
    if layer is None:
        return [f"{path} is in no layer"]
    found = []
    for name in re.findall(r'^\s*#\s*include\s*[<"]([^>"]+)', text, re.MULTILINE):
        header = find_header(path, name)
        if header and layer_of(header) not in MAY_INCLUDE[layer]:
            found.append(f"{path} may not include {header}")
        found += [f"{path} may not include {name}: only {home} does"
                  for prefix, home in ONLY_HOME.items()
                  if name.startswith(prefix) and layer != home]
    return found


def test_every_source_keeps_to_the_layers():
    files = [file for folder in ["lib", "server", "client", "rpcgen", "tests/bin"]
             for file in (SOURCE / folder).rglob("*.[ch]")]
    assert SOURCE / "lib/executor/loop.c" in files
    assert [fault for file in files
            for fault in faults(str(file.relative_to(SOURCE)), file.read_text())] == []


@pytest.mark.parametrize("path, line", [
    ("lib/base/x.c", '#include "executor/loop.h"'),
    ("lib/base/x.c", '#  include "../executor/loop.h"'),
    ("lib/include/lull/x.h", '#include "base/list.h"'),
    ("client/x.c", '#include "server/deploy.h"'),
    ("server/examples/x.c", '#include "base/list.h"'),
    ("lib/call/x.c", "#include <nghttp2/nghttp2.h>"),
    ("server/x.c", "#include <openssl/ssl.h>"),
    ("lib/new/x.c", ""),
])
def test_a_breach_is_found(path, line):
    assert len(faults(path, line)) == 1
