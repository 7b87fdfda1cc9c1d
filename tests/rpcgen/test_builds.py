"""Users' builds against an installed lull: make, CMake, buf and the skeleton."""
import re
import shutil
import signal

import grpc
import pytest

from rpcgen.tools import PROTO, write
from support import protos
from support.commands import STRICT, attempt, run
from support.paths import BUILD, program
from support.ports import HOST, free_port


@pytest.fixture
def shop(lull, tmp_path):
    return shutil.copytree(lull.docs / "examples/shop", tmp_path / "shop")


def check_prices(processes, lull, path):
    address = f"{HOST}:{free_port()}"
    server = processes.start(path, address, env=lull.env)
    server.wait_log("listening on ")
    shop = protos.load("shop/shop.proto")
    with grpc.insecure_channel(address) as channel:
        price = shop.stub(channel, "Shop").GetPrice(shop.Item(name="tea"))
    assert (price.amount.currency, price.amount.cents) == ("EUR", 75) and price.as_of.seconds > 0
    assert server.stop(signal.SIGINT) == 0


def check_rebuilds(shop, generated, build):
    """Nothing happens without a change. An edit of an import counts, and so does a new import."""
    header = generated / "shop/money.pb-c.h"
    before = header.stat().st_mtime_ns
    build()
    assert header.stat().st_mtime_ns == before

    money = shop / "proto/shop/money.proto"
    write(shop / "proto", {"tax.proto": "message Tax {}"})
    money.write_text(money.read_text().replace("package shop;", 'package shop; import "tax.proto";')
                     .replace("}", "Tax tax = 3; }"))
    build()
    assert "Tax *tax;" in header.read_text()

    write(shop / "proto", {"tax.proto": "message Tax { int32 percent = 1; }"})
    build()
    assert "percent" in (generated / "tax.pb-c.h").read_text()


def test_make_builds_and_follows_imports(processes, lull, shop):
    def build():
        run("make", "-j3", cwd=shop, env=lull.env)

    build()
    check_rebuilds(shop, shop / "gen", build)
    check_prices(processes, lull, shop / "server")

    write(shop / "proto", {"tax.proto": "broken"})
    result = attempt("make", cwd=shop, env=lull.env)
    assert result.returncode != 0 and "proto/tax.proto:2:1: " in result.stderr
    run("make", "clean", cwd=shop, env=lull.env)
    assert not (shop / "gen").exists()


def test_cmake_builds_with_either_library_and_follows_imports(processes, lull, shop):
    shop = shop.rename(shop.with_name("my shop"))

    def build(*options):
        if options:
            run(program("cmake"), "-S.", "-Bbuild", *options, cwd=shop, env=lull.env)
        run("cmake", "--build", "build", cwd=shop, env=lull.env)

    def needs_liblull():
        return "liblull.so" in run("readelf", "-d", shop / "build/server")

    build("-DLULL_TARGET=lull::lull")
    check_rebuilds(shop, shop / "build/server.lull", build)
    check_prices(processes, lull, shop / "build/server")
    assert needs_liblull()
    if re.search(r"^build_old_libs=yes", (BUILD / "libtool").read_text(), re.M):
        build("-DLULL_TARGET=lull::lull_static")
        check_prices(processes, lull, shop / "build/server")
        assert not needs_liblull()


def test_buf_generates_the_example(processes, lull, shop):
    run(program("buf"), "generate", cwd=shop,
        env=lull.env | {"BUF_CACHE_DIR": str(shop / "cache")})
    lull.compile(shop, *STRICT, "-Igen", "server.c", *shop.glob("gen/**/*.c"), "-o", "server")
    check_prices(processes, lull, shop / "server")


def test_two_libraries_that_use_a_well_known_type_link_together(lull, tmp_path):
    for name in "ab":
        write(tmp_path, {f"{name}/api.proto": f"""package {name};
            import "google/protobuf/timestamp.proto";
            message M {{ google.protobuf.Timestamp time = 1; }}"""})
        run("lull-rpcgen", "--include-imports", "-o", name, f"{name}/api.proto", cwd=tmp_path,
            env=lull.env)
    (tmp_path / "main.c").write_text(
        '#include "a/api.lull.h"\n#include "b/api.lull.h"\nint main(void) { return '
        "a__m__descriptor.fields[0].descriptor != b__m__descriptor.fields[0].descriptor; }\n")
    lull.compile(tmp_path, *STRICT, *tmp_path.rglob("*.c"), "-o", "both")
    run(tmp_path / "both", env=lull.env)


def test_the_skeleton_builds_runs_and_drains_as_it_is(processes, lull, tmp_path):
    run("lull-rpcgen", "--skeleton", PROTO / "kinds/fields.proto", cwd=tmp_path, env=lull.env)
    lull.compile(tmp_path, *STRICT, *tmp_path.glob("*.c"), "-o", "server")
    server = processes.start(tmp_path / "server", env=lull.env | {"PORT": free_port()})
    server.wait_log("listening on ")

    kinds = protos.load("kinds/fields.proto")
    empty = kinds.message("google.protobuf.Empty")()
    with grpc.insecure_channel(server.address) as channel:
        stub = kinds.stub(channel, "Shapes")
        for name, call in {"GetHTTPThing": stub.GetHTTPThing.future(kinds.Point()),
                           "ListIDs": stub.ListIDs(empty),
                           "Upload": stub.Upload.future(iter([])),
                           "Chat": stub.Chat(iter([]))}.items():
            assert call.code() == grpc.StatusCode.UNIMPLEMENTED
            assert call.details() == f"{name} is not written yet"
    assert server.stop() == 0
