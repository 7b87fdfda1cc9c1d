"""What the generator writes: it compiles everywhere, reads well and means the right thing."""
import re

import pytest

from rpcgen import tables
from rpcgen.tools import INCLUDES, PROTO, contents, rpcgen, write
from support.commands import STRICT, attempt, run
from support.paths import SOURCE, built, program

KINDS = [f"kinds/{name}.proto" for name in ("fields", "legacy", "names", "options")]
SYSTEM_HEADERS = ["assert.h", "dirent.h", "errno.h", "math.h", "netdb.h", "pthread.h", "signal.h",
                  "stdio.h", "sys/stat.h"]


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "gcc -std=gnu17", "clang -std=c11",
                                      "clang -std=gnu17"])
def test_every_kind_compiles_after_the_system_headers(tmp_path, compiler):
    name, mode = compiler.split()
    rpcgen("-I", PROTO, "-o", tmp_path, "--skeleton", *KINDS)
    run(program(name), mode, "-fsyntax-only", *STRICT, *INCLUDES, f"-I{tmp_path}",
        *(f"-include{header}" for header in SYSTEM_HEADERS), *tmp_path.rglob("*.c"))


def test_headers_and_initialisers_work_from_cxx(tmp_path):
    rpcgen("-I", PROTO, "-o", tmp_path, *KINDS)
    headers = "".join(path.read_text() for path in tmp_path.rglob("*.pb-c.h"))
    types = re.findall(r"^struct (\w+) \{.*?^#define (\w+)", headers, re.M | re.S)
    (tmp_path / "use.cc").write_text(
        "".join(f'#include "{path}"\n' for path in tmp_path.rglob("*.lull.h"))
        + "".join(f"struct {name} v{n} = {start};\n" for n, (name, start) in enumerate(types)
                  if name != "Kinds__Legacy__Old")
        + "const lull_service *service = &kinds_shapes_service;\n")
    run(program("g++"), "-std=c++11", "-c", *STRICT, *INCLUDES, "use.cc", cwd=tmp_path)
    assert {"kinds_shapes_service", "words__descriptor"} <= set(
        run("nm", "-u", tmp_path / "use.o").split())


def test_names_and_layout_are_those_of_protobuf_c(tmp_path):
    write(tmp_path, {"a.proto": """
        package my_pkg.someV1;
        message HTTPThing_two { enum inner_Kind { a_B = 0; NEXT = 1; FAR = -5; }
          string Name = 9; repeated inner_Kind kinds = 1; map<int32, bytes> URLs = 2;
          oneof TheChoice { int32 smallOne = 3; bytes big = 20; } repeated string all = 4;
          repeated double loose = 5 [packed = false]; int32 class = 6 [deprecated = true]; }
        message Nothing {}"""})
    files = ["a.proto", "kinds/legacy.proto", "google/protobuf/descriptor.proto"]
    roots = [f"-I{tmp_path}", f"-I{PROTO}", "-I/usr/include"]
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    rpcgen(*roots, "-o", ours, "--well-known-types", *files)
    theirs.mkdir()
    run("protoc", *roots, f"--c_out={theirs}", *files)
    # protobuf-c's generator leaves these undefined.
    legacy = theirs / "kinds/legacy.pb-c.c"
    legacy.write_text("#define inf 1\n#define nan 1\n" + legacy.read_text())

    found, expected = ({symbol: tables.facts(each) for symbol, each in tables.load(folder).items()}
                       for folder in (ours, theirs))
    assert len(expected) > 40 and found == expected
    constants = set(re.findall(r"\bMY_PKG\w+", (theirs / "a.pb-c.h").read_text()))
    assert constants == set(re.findall(r"\bMY_PKG\w+", (ours / "a.pb-c.h").read_text()))


def test_descriptors_tell_the_decoder_of_text_maps_and_closed_enums(tmp_path):
    write(tmp_path, {"a.proto": """enum E { Z = 0; }
        message New { repeated string all = 1; oneof o { string one = 2; } optional string some = 3;
                      map<string, E> by_name = 4; bytes raw = 5; }"""})
    rpcgen("-I", tmp_path, "-I", PROTO, "-o", tmp_path, "a.proto", "kinds/legacy.proto")
    found = tables.load(tmp_path)

    def flags(symbol):
        message = found[f"{symbol}__descriptor"]
        return {each.name.decode(): each.flags & ~tables.PROTOBUF_C_FLAGS
                for each in message.fields[:message.n_fields]
                if each.flags & ~tables.PROTOBUF_C_FLAGS}

    assert flags("new") == {"all": tables.UTF8, "one": tables.UTF8, "some": tables.UTF8,
                            "by_name": tables.MAP}
    assert flags("new__by_name_entry") == {"key": tables.UTF8}
    assert flags("kinds__legacy__defaults") == {
        "level": tables.CLOSED_ENUM, "old_level": tables.CLOSED_ENUM, "levels": tables.MAP}


@pytest.mark.parametrize("front_end", ["rpcgen", "protoc", "buf"])
def test_editions_give_each_field_its_features(tmp_path, front_end):
    write(tmp_path, {"in/editions.proto": (PROTO / "kinds/editions.proto").read_bytes()})
    plugin, out = built("rpcgen/protoc-gen-lull"), tmp_path / "out"
    out.mkdir()
    if front_end == "rpcgen":
        rpcgen("--protoc", program("protoc-latest"), "-o", out, "in/editions.proto", cwd=tmp_path)
    elif front_end == "protoc":
        run(program("protoc-latest"), f"--plugin={plugin}", f"--lull_out={out}", "-Iin",
            "editions.proto", cwd=tmp_path)
    else:
        run(program("buf"), "generate", "in", "--template",
            f'{{"version": "v2", "plugins": [{{"local": "{plugin}", "out": "out"}}]}}',
            cwd=tmp_path, env={"BUF_CACHE_DIR": str(tmp_path / "cache")})

    found = tables.load(out)
    mixed = found["kinds__editions__mixed__descriptor"]
    assert [(each.label, each.flags) for each in mixed.fields[:mixed.n_fields]] == [
        (tables.OPTIONAL, 0), (tables.IMPLICIT, 0), (tables.REQUIRED, 0),
        (tables.REPEATED, tables.PACKED), (tables.REPEATED, 0),
        (tables.OPTIONAL, 0), (tables.OPTIONAL, tables.UTF8),
        (tables.OPTIONAL, 0), (tables.OPTIONAL, tables.CLOSED_ENUM), (tables.REPEATED, tables.MAP)]
    key = found["kinds__editions__mixed__counts_entry__descriptor"].field("key")
    assert (key.label, key.flags) == (tables.IMPLICIT, tables.UTF8)


def test_protobuf_c_options_are_honoured(tmp_path):
    rpcgen("-I", PROTO, "-o", tmp_path, "--include-imports", "kinds/options.proto")
    assert {name.split(".")[0] for name in contents(tmp_path)} == {"kinds/options"}
    assert ("struct Opt__Route {\n    ProtobufCMessage header;\n    const char *base;\n"
            "    ProtobufCBinaryData raw;\n") in (tmp_path / "kinds/options.pb-c.h").read_text()
    assert '"/kinds.options.Router/Find"' in (tmp_path / "kinds/options.lull.c").read_text()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_comments_stay_comments_whatever_they_hold(tmp_path, compiler):
    comment = ("// Größe 大小 */ #error out /* in\n// trigraph ??/\n// ???! splice *\\\n/// x\n"
               "//*/ %s %n \u202e\r #error cr\n// end \\\n").encode() + b"// \xff\xc0\x80 *\n"
    write(tmp_path, {"a.proto": b'syntax = "proto3";\n'
                     + comment + b"enum E {\n" + comment + b"Z = 0; }\n"
                     + comment + b"message M {\n" + comment + b"int32 x = 1; // Trailing.\n}\n"
                     + comment + b"service S {\n" + comment + b"rpc R(M) returns (M); }\n"})
    rpcgen("--skeleton", "a.proto", cwd=tmp_path)
    run(program(compiler), "-std=c11", "-fsyntax-only", *STRICT, *INCLUDES, *tmp_path.glob("*.c"))
    messages, stubs = ((tmp_path / name).read_text() for name in ("a.pb-c.h", "a.lull.h"))
    assert (messages.count("Größe 大小"), stubs.count("Größe 大小")) == (4, 2)
    assert "* Trailing. */\n    int32_t x;" in messages


def test_a_default_longer_than_a_c_literal_compiles(tmp_path):
    write(tmp_path, {"a.proto": b'syntax = "proto2"; message M { optional string s = 1 '
                     b'[default = "' + "é".encode() * 3000 + b'"]; }'})
    rpcgen("a.proto", cwd=tmp_path)
    run("gcc", "-std=c11", "-fsyntax-only", *STRICT, *INCLUDES, tmp_path / "a.pb-c.c")


def test_only_the_use_of_what_is_deprecated_draws_a_warning(tmp_path):
    rpcgen("-I", PROTO, "-o", tmp_path, "kinds/legacy.proto")
    lines = ["struct Kinds__Legacy__Old m = KINDS__LEGACY__OLD__INIT;",
             "Kinds__Legacy__Defaults d = KINDS__LEGACY__DEFAULTS__INIT;",
             "kinds_legacy_museum_visit_reply(NULL, &m);",
             "m.id = 1; /* warns */",
             "d.level = KINDS__LEGACY__LEVEL__TWO; /* warns */",
             "(void)sizeof(Kinds__Legacy__Old); /* warns */",
             "(void)sizeof(Kinds__Legacy__Retired); /* warns */",
             "kinds_legacy_museum_visit_wait(NULL, &m, NULL, NULL); /* warns */"]
    (tmp_path / "use.c").write_text(
        '#include "kinds/legacy.lull.h"\nvoid use(void) {\n#line 1\n' + "\n".join(lines) + "\n}\n")
    said = attempt("gcc", "-fsyntax-only", *INCLUDES, "use.c", cwd=tmp_path).stderr
    assert [int(line) for line in re.findall(r":(\d+):\d+: warning: .* is deprecated", said)] == [
        number for number, line in enumerate(lines, 1) if "warns" in line]


def test_sending_the_wrong_message_does_not_compile(tmp_path):
    for name, compiles in (("Reply", True), ("Request", False)):
        (tmp_path / "use.c").write_text(
            f'#include "hello.lull.h"\nint f(lull_call *call, Hello__{name} *message)\n'
            "{ return hello_greeter_say_hello_reply(call, message); }\n")
        result = attempt("gcc", "-fsyntax-only", *STRICT, *INCLUDES, tmp_path / "use.c")
        assert (result.returncode == 0) == compiles, result.stderr


def test_no_stub_can_take_the_name_of_a_public_function(tmp_path):
    headers = "".join(path.read_text() for path in (SOURCE / "lib/include/lull").glob("*.h"))
    names = set(re.findall(
        r"\b(lull\w*)_(service|handlers|serve|methods?|table|handler|wait|async|start|reply|"
        r"response|(?:send|recv)_(?:request|response))\b", headers))
    assert ("lull_server", "start") in names
    for number, (stem, _) in enumerate(sorted(names)):
        service, _, method = stem.rpartition("_")
        stream = "stream" if (stem, "start") in names else ""
        as_method = f"service {service} {{ rpc {method}(M) returns ({stream} M); }}"
        write(tmp_path, {f"{number}.proto": f"message M {{}} service {stem} {{}} "
                         + (as_method if service else "")})
        rpcgen("--skeleton", "-o", number, f"{number}.proto", cwd=tmp_path)
    run("gcc", "-fsyntax-only", *STRICT, *INCLUDES, *tmp_path.glob("*/*.c"))


def test_a_prefix_changes_every_c_name_and_no_wire_name(tmp_path):
    for folder, options in (("plain", []), ("mine", ["--prefix", "mine"])):
        rpcgen("-o", tmp_path / folder, *options, PROTO / "kinds/fields.proto")
        run("gcc", "-r", "-o", f"{folder}.o", *INCLUDES, *(tmp_path / folder).glob("*.c"),
            cwd=tmp_path)
    symbols = run("nm", "-gj", "--defined-only", tmp_path / "mine.o").split()
    assert symbols and all(symbol.startswith("mine__") for symbol in symbols)
    run("gcc", "-r", "-o", "both.o", "plain.o", "mine.o", cwd=tmp_path)
    assert b'"kinds.Point"' in (tmp_path / "mine/fields.pb-c.c").read_bytes()
    assert b'"/kinds.Shapes/Chat"' in (tmp_path / "mine/fields.lull.c").read_bytes()
