"""Writes the first inputs of a fuzzer: seeds.py TARGET FOLDER, with tests/ on PYTHONPATH."""
import base64
import gzip
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

from fuzz import conversations
from support import protos
from wire.inputs import Inputs, delimited


def messages() -> Iterator[bytes]:
    inputs = Inputs(1)
    old, new = protos.load("sample2.proto"), protos.load("sample3.proto")
    for index, kind in enumerate((new.Tree, old.Tree, old.Maps)):
        for _ in range(40):
            yield bytes([index]) + inputs.fill(kind(), 2).SerializeToString()
            yield bytes([index]) + inputs.odd(kind.DESCRIPTOR, 2)
    deep = b""
    for _ in range(99):
        deep = delimited(new.Tree.ONE_TREE_FIELD_NUMBER, deep)
    yield b"\0" + deep
    blob = delimited(new.Leaf.BLOB_FIELD_NUMBER, bytes(1 << 15))
    yield b"\0" + delimited(new.Tree.ONE_LEAF_FIELD_NUMBER, blob)


def headers() -> Iterator[bytes]:
    detail = delimited(1, b"type.googleapis.com/sample3.Leaf") + delimited(2, b"\x08\x01\x12\x01a")
    by_parser = (
        [b"1n", b"250m", b"99999999H", bytes(range(8))],
        [b"0", b"16", b"gzip", b"identity, deflate,zstd"],
        [b"50%25 of %E2%98%BA", " naïve \n".encode(), b"%zz%00%", "語 ".encode() * 200],
        [b"Key: text ", b"grpc-trace-bin:\0\xff", b"a-bin:" + base64.b64encode(b"four") + b",Zg"],
        [b"\x08\x05\x12\x02no" + 2 * delimited(3, detail) + tail for tail in (b"", b"\x12\x01a")],
        [b"127.0.0.1:80", b"[::1]:443", b"[fe80::1%1]", b":0", b"example.test:1", b"unix:///a/b",
         b"unix:a", b"unix-abstract:a", b"[::ffff:127.0.0.1]:65535"],
    )
    for index, texts in enumerate(by_parser):
        yield from (bytes([index]) + text for text in texts)


def compressed() -> Iterator[bytes]:
    for plain in (b"", b"hello", bytes(5000), Inputs(1).randbytes(300), b"to be or not " * 40):
        yield b"\xfe" + zlib.compress(plain)
        yield b"\xfe" + zlib.compress(plain, 0)
        yield b"\xff" + 2 * gzip.compress(plain, mtime=0)


def handoff() -> Iterator[bytes]:
    for kind, count in [(b"A", 0), (b"O", 1), (b"S", 2), (b"S", 300)]:
        yield b"lull\1" + kind + count.to_bytes(2, "big") + bytes(8 * count)


def targets() -> Iterator[bytes]:
    yield from (b"dir:///run/a%20b?ttl=5s&advertise=127.0.0.1:1", b"dns:///localhost:1",
                b"etcd://user:hunter2@localhost:1,[::1]/a/b?tls=true&server_name=localhost",
                b"etcd://user@localhost/a?password_file=p&certificate_file=c&key_file=k",
                b"consul://127.0.0.1/a?token=hunter2&dc=one&tag=two", b"dns://127.0.0.1:53/a",
                b"ipv4:127.0.0.1:1,127.0.0.2", b"ipv6:[::1]:1,::1", b"unix:///a",
                b"unix-abstract:a", b'{"Op":0,"Addr":"127.0.0.1:1","Metadata":null}')


TARGETS = {"client": conversations.client, "compressed": compressed, "handoff": handoff,
           "headers": headers, "messages": messages, "server": conversations.server,
           "targets": targets}


def main(target: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[target]()):
        (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
