"""Each header is installed and compiles alone, as C and as C++."""
from pathlib import Path

import pytest

from support.commands import STRICT, run
from support.paths import SOURCE, program


@pytest.fixture
def root(lull):
    return Path(run("pkg-config", "--variable=includedir", "lull", env=lull.env).strip())


def test_every_public_header_is_installed_and_in_lull_h(root):
    own = {path.name for path in (SOURCE / "lib/include/lull").glob("*.h")}
    assert {path.name for path in root.glob("lull/*.h")} == own
    whole = (root / "lull/lull.h").read_text()
    assert {name for name in own if f"<lull/{name}>" not in whole} == {"lull.h"}


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c11"), ("g++", "c++", "c++11"), ("clang", "c", "c11"), ("clang", "c++", "c++17"),
])
def test_each_header_compiles_alone(root, tmp_path, compiler, language, standard):
    names = [path.relative_to(root) for path in root.rglob("*.h")]
    assert Path("lull/google/protobuf/any.pb-c.h") in names
    sources = [tmp_path / name.name for name in names]
    for source, name in zip(sources, names):
        source.write_text(f"#include <{name}>\n#include <{name}>\n")
    run(program(compiler), "-x", language, f"-std={standard}", "-fsyntax-only", *STRICT,
        f"-I{root}", *sources)
