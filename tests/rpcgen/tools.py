"""Running the generator."""
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support.commands import run
from support.paths import BUILD, SOURCE, built

PROTO = SOURCE / "proto"
INCLUDES = [f"-I{SOURCE}/lib/include", f"-I{BUILD}/proto"]


def rpcgen(*arguments: object, **options: Any) -> str:
    return run(built("rpcgen/lull-rpcgen"), *arguments, **options)


def write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Writes {name: text} as proto3 files, and {name: bytes} as they are."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes)
                         else f'syntax = "proto3";\n{text}\n'.encode())


def contents(folder: Path) -> dict[str, bytes]:
    """Every file under a folder, as {name: bytes}."""
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}
