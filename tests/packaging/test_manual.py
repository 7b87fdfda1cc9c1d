"""The manual's C compiles against an installed lull, its programs run, and its links hold."""
import re
import signal

import pytest

from support.commands import STRICT, run
from support.manual import blocks_of, write_files
from support.paths import SOURCE
from support.ports import free_port

PAGES = sorted([*SOURCE.glob("README.md"), *SOURCE.glob("docs/*.md")])
C_BLOCKS = [block for page in PAGES for block in blocks_of(page) if block.language == "c"]
# The manual's programs meet at this address. The tests give them a free port instead.
PORT = "50051"
ADDRESS = f'"127.0.0.1:{PORT}"'


def protos_of(block):
    return {f"{stem}.proto"
            for stem in re.findall(r'#include "(.*)\.(?:lull|pb-c)\.h"', block.text)}


def is_program(block):
    return re.search(r"^int main\(", block.text, re.M)


def is_server(block):
    return is_program(block) and "lull_server_run(" in block.text


def server_for(client):
    """The manual's server of the same service; that of the same page, if there is one."""
    servers = [block for block in C_BLOCKS
               if is_server(block) and protos_of(block) == protos_of(client)]
    assert servers, "the manual has no server for this client"
    return max(servers, key=lambda block: block.page == client.page)


def build(lull, block, folder, port):
    """Compiles a block, with the .proto files of its page or else of the project."""
    folder.mkdir()
    write_files(block.page, folder)
    if protos_of(block):
        run("lull-rpcgen", "-I.", f"-I{SOURCE / 'proto'}", "-o", "gen", "--include-imports",
            *protos_of(block), cwd=folder, env=lull.env)
    (folder / "block.c").write_text(
        f'#line {block.line + 1} "{block.page}"\n' + block.text.replace(PORT, str(port)))
    rest = folder.glob("gen/**/*.c") if is_program(block) else ["-c"]
    lull.compile(folder, *STRICT, "-Wno-unused-parameter", "-Igen", "-o", "block", "block.c", *rest)
    return folder / "block"


@pytest.mark.parametrize("block", C_BLOCKS, ids=lambda block: f"{block.page.name}:{block.line}")
def test_c_compiles_and_programs_run(processes, lull, tmp_path, block):
    port = free_port()

    def start(block, name):
        program = build(lull, block, tmp_path / name, port)
        return processes.start(program, env=lull.env | {"PORT": port}, cwd=program.parent)

    if not is_program(block):
        build(lull, block, tmp_path / "part", port)
    elif is_server(block) or "lull_channel_new(" in block.text:
        assert ADDRESS in block.text or '"PORT"' in block.text
        server = start(block if is_server(block) else server_for(block), "server")
        server.wait_log("listening on ")
        if not is_server(block):
            assert start(block, "client").wait() == 0
        assert server.stop(signal.SIGINT) == 0
    else:
        assert start(block, "program").wait() == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_installed_and_its_links_hold(lull, page):
    assert (lull.docs / page.relative_to(SOURCE)).read_text() == page.read_text()
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
