"""Each installed header compiles alone, as C and as C++."""
import subprocess

import pytest

from support.paths import BUILD, SOURCE, program

OWN = sorted((SOURCE / "lib/include/lull").glob("*.h"))


@pytest.mark.parametrize("compiler, language, standard", [
    ("gcc", "c", "c11"), ("g++", "c++", "c++11"), ("clang", "c", "c11"), ("clang", "c++", "c++17"),
])
def test_each_header_compiles_alone(tmp_path, compiler, language, standard):
    generated = sorted((BUILD / "proto/lull").rglob("*.h"))
    assert OWN and generated
    names = [path.relative_to(SOURCE / "lib/include") for path in OWN]
    names += [path.relative_to(BUILD / "proto") for path in generated]
    sources = [tmp_path / name.name for name in names]
    for source, name in zip(sources, names):
        source.write_text(f"#include <{name}>\n#include <{name}>\n")
    subprocess.run(
        [program(compiler), "-x", language, f"-std={standard}", "-fsyntax-only", "-Wall", "-Wextra",
         "-Wpedantic", "-Werror", f"-I{SOURCE / 'lib/include'}", f"-I{BUILD / 'proto'}", *sources],
        check=True)
