"""The code blocks of the manual.

As a program, it writes into the current folder each block of a page that names its file."""
import re
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.M | re.S)
# A first line such as `/* server.c */`, `// words.proto` or `# build.sh`.
FILE_NAME = re.compile(r"(?:/\*|//|#) ([\w-]+\.\w+)(?: \*/)?\n")


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    text: str


def blocks_of(page: Path) -> list[Block]:
    text = page.read_text()
    return [Block(page, text.count("\n", 0, match.start()) + 1, match[2], textwrap.dedent(match[3]))
            for match in FENCED.finditer(text)]


def write_files(page: Path, folder: Path) -> None:
    for block in blocks_of(page):
        if name := FILE_NAME.match(block.text):
            (folder / name[1]).write_text(block.text)


if __name__ == "__main__":
    write_files(Path(sys.argv[1]), Path.cwd())
