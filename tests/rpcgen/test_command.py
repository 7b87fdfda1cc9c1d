"""The command lines of lull-rpcgen and protoc-gen-lull: what is read, written and refused."""
import pytest

from rpcgen.tools import INCLUDES, PROTO, contents, rpcgen, write
from support.commands import STRICT, attempt, run
from support.paths import built, program

ENDINGS = ("pb-c.c", "pb-c.h", "lull.c", "lull.h")
CHAIN = {
    "api/top.proto": """import "api/middle.proto"; import "google/protobuf/any.proto";
        message Top { Middle middle = 1; Bottom bottom = 2; google.protobuf.Any any = 3; }
        service S { rpc R(Top) returns (Bottom); }""",
    "api/middle.proto": 'import public "bottom.proto"; message Middle {}',
    "bottom.proto": "message Bottom {}",
}
GROUP = b'syntax = "proto2";\nmessage M {\n  optional group G = 1 {}\n}\n'


def outputs(*stems):
    return {f"{stem}.{ending}" for stem in stems for ending in ENDINGS}


def compile_all(folder):
    run("gcc", "-fsyntax-only", *STRICT, *INCLUDES, f"-I{folder}", *folder.rglob("*.c"))


def refusal(folder, *arguments, status=1):
    """Runs a command that must fail and change nothing. Returns what it said."""
    before = contents(folder), set(folder.rglob("*"))
    result = attempt(built("rpcgen/lull-rpcgen"), *arguments, cwd=folder,
                     env={"TMPDIR": str(folder)})
    assert result.returncode == status, result.stderr
    assert (contents(folder), set(folder.rglob("*"))) == before
    return result.stderr


def test_imports_are_generated_on_request_but_not_the_well_known_types(tmp_path):
    write(tmp_path / "in", CHAIN)
    rpcgen("-I", "in", "-o", "one", "in/api/top.proto", cwd=tmp_path)
    rpcgen("-I", "in", "-o", "all", "--include-imports", "in/api/top.proto", cwd=tmp_path)
    one, every = contents(tmp_path / "one"), contents(tmp_path / "all")
    assert set(one) == outputs("api/top")
    assert set(every) == outputs("api/top", "api/middle", "bottom")
    assert one.items() <= every.items()
    compile_all(tmp_path / "all")


def test_an_import_that_only_gives_options_need_not_be_generated(tmp_path):
    write(tmp_path, {
        "marks.proto": """import "google/protobuf/descriptor.proto";
            extend google.protobuf.FieldOptions { bool secret = 50000; }""",
        "a.proto": 'import "marks.proto"; message M { string s = 1 [(secret) = true]; }'})
    rpcgen("-o", "out", "a.proto", cwd=tmp_path)
    compile_all(tmp_path / "out")


def test_separate_runs_agree_on_a_name_that_had_to_change(tmp_path):
    write(tmp_path, {"a.proto": "message FooBar {}",
                     "b.proto": 'import "a.proto"; message Foo_Bar { FooBar a = 1; }',
                     "c.proto": 'import "b.proto"; message C { Foo_Bar b = 1; }'})
    for name in "cba":
        rpcgen("-o", "out", f"{name}.proto", cwd=tmp_path)
    compile_all(tmp_path / "out")


@pytest.mark.parametrize("arguments", [
    "-I {0}/in in/api/top.proto", "-I in {0}/in/api/top.proto", "-I ./in/ ./api/top.proto",
    "-I . -I in api/top.proto",
    "-I link in/api/../api/top.proto in/api/top.proto", "-I nowhere:in in/api/top.proto"])
def test_the_bytes_do_not_depend_on_how_paths_are_spelled(tmp_path, arguments):
    write(tmp_path / "in", CHAIN)
    (tmp_path / "link").symlink_to("in")
    rpcgen("-I.", "-o", "../expected", "api/top.proto", cwd=tmp_path / "in")
    rpcgen("-o", "found", *arguments.format(tmp_path).split(), cwd=tmp_path)
    assert contents(tmp_path / "found") == contents(tmp_path / "expected")


@pytest.mark.parametrize("folder", ["my files (2)", "données-大小", "a:b=c", "-dash"])
def test_a_file_as_windows_saves_it_in_any_folder_is_like_a_clean_one(tmp_path, folder):
    clean = (PROTO / "hello.proto").read_bytes()
    write(tmp_path / folder, {"hello.proto": b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n")})
    rpcgen("-o", "expected", PROTO / "hello.proto", cwd=tmp_path)
    rpcgen("-o", "found/new", "--", f"{folder}/hello.proto", cwd=tmp_path)
    assert contents(tmp_path / "found/new") == contents(tmp_path / "expected")


def test_without_roots_each_file_is_named_within_its_own_folder(tmp_path):
    write(tmp_path, {"a.proto": "message A {}", "-b.proto": "", "sub/d.proto": "message D {}",
                     "sub/c.proto": 'import "d.proto"; message C { D d = 1; }'})
    rpcgen("-o", "out", "--include-imports", "a.proto", "./-b.proto", "sub/c.proto", cwd=tmp_path)
    assert set(contents(tmp_path / "out")) == outputs("a", "-b", "c", "d")


def test_the_plugin_writes_the_same_files(tmp_path):
    write(tmp_path / "in", CHAIN)
    (tmp_path / "found").mkdir()
    files = ["-Iin", f"-I{PROTO}", "api/top.proto", "kinds/fields.proto"]
    rpcgen("-o", "expected", "--include-imports", "--prefix=p", "--skeleton", *files, cwd=tmp_path)
    run("protoc", f"--plugin={built('rpcgen/protoc-gen-lull')}", "--lull_out=found",
        "--lull_opt=include_imports,prefix=p,skeleton", *files, cwd=tmp_path)
    assert contents(tmp_path / "found") == contents(tmp_path / "expected")


def test_make_understands_the_depfile(tmp_path):
    write(tmp_path / "my $in #1", CHAIN)
    rpcgen("-I", "my $in #1", "-o", "out", "--depfile", "deps/top.d", "api/top.proto", cwd=tmp_path)
    (tmp_path / "Makefile").write_text("include deps/top.d\nout/api/top.lull.h: ; @echo stale\n")
    make = ["make", "-s", "out/api/top.lull.h"]
    assert run(*make, cwd=tmp_path) == ""
    (tmp_path / "my $in #1/bottom.proto").unlink()
    assert run(*make, cwd=tmp_path) == "stale\n"


def test_the_lists_name_inputs_and_outputs_and_write_nothing(tmp_path):
    write(tmp_path, CHAIN)
    command = ["-I.", "-o", "out", "api/top.proto"]
    assert set(rpcgen(*command, "--list-outputs", cwd=tmp_path).split()) == outputs("out/api/top")
    assert set(rpcgen(*command, "--list-inputs", cwd=tmp_path).split()) == {
        f"./{name}" for name in CHAIN}
    assert set(contents(tmp_path)) == set(CHAIN)


def test_a_skeleton_is_never_written_over(tmp_path):
    (tmp_path / "server.c").write_text("mine")
    rpcgen("--skeleton", PROTO / "hello.proto", cwd=tmp_path)
    assert (tmp_path / "server.c").read_text() == "mine"


@pytest.mark.parametrize("source, place, remedy", [
    ("message M {\n  int32 x 1;\n}", "in/a.proto:3:11: ", "Correct the file"),
    ('import "no/such.proto";', "in/a.proto:2:1: ", "Add -I"),
    (GROUP, 'in/a.proto:3:3: "M.g" is a group', "Declare a message"),
    ('syntax = "proto3";'.encode("utf-16"), "in/a.proto:1:1: ", "as UTF-8"),
    (b'// Old.\rsyntax = "proto3";\rmessage M {}\r', "in/a.proto: ", "LF or CRLF"),
    ("message Go_od {}", 'in/a.proto:2:1: "Go_od" and "GoOd" (good.proto:2:1)', "Rename one"),
], ids=["syntax", "import", "group", "utf-16", "cr", "clash"])
def test_a_bad_file_is_named_with_its_place_and_remedy(tmp_path, source, place, remedy):
    write(tmp_path / "in", {"good.proto": "message GoOd {}", "a.proto": source})
    said = refusal(tmp_path, "-o", "out", "--depfile", "out.d", "in/good.proto", "in/a.proto")
    assert place in said and remedy in said


def test_an_edition_asks_for_a_protoc_that_knows_it(tmp_path):
    if not run("protoc", "--version").startswith("libprotoc 3."):
        pytest.skip("this protoc knows editions")
    said = refusal(tmp_path, PROTO / "kinds/editions.proto")
    assert "editions.proto:2:1: " in said and "--protoc PATH" in said
    assert len(said.splitlines()) == 2


def test_delimited_encoding_is_refused_like_a_group(tmp_path):
    write(tmp_path, {"a.proto": b'edition = "2023";\n'
                     b"option features.message_encoding = DELIMITED;\n"
                     b"message M {\n  map<int32, M> fine = 1;\n  M m = 2;\n}\n"})
    said = refusal(tmp_path, "--protoc", program("protoc-latest"), "a.proto")
    assert 'a.proto:5:3: "M.m"' in said and "LENGTH_PREFIXED" in said and "fine" not in said


def test_the_plugin_reports_a_group_through_protoc(tmp_path):
    write(tmp_path, {"a.proto": GROUP})
    result = attempt("protoc", f"--plugin={built('rpcgen/protoc-gen-lull')}", "--lull_out=.",
                     "a.proto", cwd=tmp_path)
    assert result.returncode != 0 and "a.proto:3:3: " in result.stderr
    assert set(contents(tmp_path)) == {"a.proto"}


@pytest.mark.parametrize("arguments, status, words", [
    ("--protoc ./absent a.proto", 1, "cannot run ./absent: No such file or directory. Install"),
    ("--protoc true a.proto", 1, "true wrote no descriptors"),
    ("absent.proto", 1, "cannot read absent.proto"),
    ("sub", 1, "sub is a folder"),
    ("-I sub b.proto", 1, "b.proto is in none of the -I folders"),
    ("a.proto sub/a.proto", 1, 'would both be imported as "a.proto"'),
    ("--skeleton a.proto", 1, "no service"),
    ("--prefix 1x a.proto", 1, "not a C identifier"),
    ('q"uote.proto', 1, "Rename the file"),
    ("-o a.proto/out a.proto", 1, "cannot write a.proto/out"),
    ("-o new/out --depfile sub a.proto", 1, "cannot write sub"),
    ("", 2, "name at least one"),
    ("--bogus a.proto", 2, "--help"),
])
def test_a_bad_command_says_why_and_leaves_nothing(tmp_path, arguments, status, words):
    write(tmp_path, {name: "" for name in ("a.proto", "b.proto", "sub/a.proto", 'q"uote.proto')})
    assert words in refusal(tmp_path, *arguments.split(), status=status)


@pytest.mark.parametrize("name", ["lull-rpcgen", "protoc-gen-lull"])
def test_help_and_version(name):
    assert run(built(f"rpcgen/{name}"), "--help").startswith("Usage: ")
    assert run(built(f"rpcgen/{name}"), "--version").startswith(f"{name} ")
