"""lull's codec against Python's protobuf. $LULL_CODEC_CASES and $LULL_CODEC_SEED vary the run."""
import json
import struct
import subprocess
import warnings

import pytest
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.message import DecodeError

from support import protos
from support.paths import built, scale
from wire import meaning
from wire.inputs import Inputs, delimited

CASES = scale("LULL_CODEC_CASES", 300)
SEED = scale("LULL_CODEC_SEED", 1)
# What Python accepts and lull does not. docs/messages.md lists these.
LISTED_REFUSALS = ("has a NUL in it", "has a field number of more than 29 bits")


@pytest.fixture(params=["sample2.proto", "sample3.proto"])
def tree(request):
    return protos.load(request.param).Tree


def parse(tree, encoded):
    """Python's reading, or None. It only warns when it stops early at a zero or an end tag."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            message = tree()
            return message if message.ParseFromString(encoded) == len(encoded) else None
    except (DecodeError, RuntimeWarning, SystemError):
        return None


def is_readable(message):
    """Python parses a proto2 map whose key is not UTF-8, and then cannot look that key up."""
    try:
        meaning.of_message(message)
    except ValueError as error:
        assert "isn't valid UTF-8" in str(error)
        return False
    return True


def compare(tree, cases):
    """Checks each case. Returns how many lull accepted."""
    feed = b"".join(struct.pack("=I", len(case)) + case for case in cases)
    run = subprocess.run([built("tests/wire/transcode"), tree.DESCRIPTOR.full_name], input=feed,
                         stdout=subprocess.PIPE, check=True)
    accepted = 0
    for case, line in zip(cases, run.stdout.decode().splitlines(), strict=True):
        verdict, rest = line.split(" ", 1)
        expected = parse(tree, case)
        context = f"{case[:2000].hex()}: {line[:200]}"
        if expected is None or not expected.IsInitialized():
            assert verdict == "refused", context
        elif verdict == "refused":
            assert rest.endswith(LISTED_REFUSALS), context
        elif not is_readable(expected):
            assert verdict == "accepted", context
        else:
            assert verdict == "accepted", context
            dump, sent = json.loads(rest)
            assert meaning.of_dump(dump, tree.DESCRIPTOR) == meaning.of_message(expected), context
            again = parse(tree, bytes.fromhex(sent))
            assert meaning.of_message(again, True) == meaning.of_message(expected, True), context
            accepted += 1
    return accepted


def ordinary(inputs, tree, depth=3):
    return inputs.fill(tree(), depth).SerializeToString(deterministic=True)


def test_ordinary_messages(tree):
    inputs = Inputs(SEED)
    assert compare(tree, [ordinary(inputs, tree) for _ in range(CASES)]) == CASES


def test_concatenations_merge(tree):
    inputs = Inputs(SEED)
    parts = [ordinary(inputs, tree) for _ in range(CASES // 2)]
    cases = [b"".join(inputs.choices(parts, k=inputs.randint(2, 4))) for _ in range(CASES // 2)]
    assert compare(tree, cases) == len(cases)


def test_odd_encodings(tree):
    inputs = Inputs(SEED)
    assert compare(tree, [inputs.odd(tree.DESCRIPTOR) for _ in range(CASES)]) > CASES // 2


def test_damaged_messages(tree):
    inputs = Inputs(SEED)
    whole = [each for _ in range(CASES // 3)
             for each in (ordinary(inputs, tree, 2), inputs.odd(tree.DESCRIPTOR, 1))]
    cases = [inputs.damage(inputs.choice(whole)) for _ in range(4 * CASES)]
    assert len(cases) // 20 < compare(tree, cases) < len(cases)


def test_blobs_that_stay_in_place(tree):
    inputs = Inputs(SEED)
    fields = tree.DESCRIPTOR.fields
    cases = [ordinary(inputs, tree, 0) + delimited(field.number, inputs.randbytes(1 << 17))
             for field in fields if field.type == Field.TYPE_BYTES]
    cases += [delimited(tree.ONE_TREE_FIELD_NUMBER, case) for case in cases]
    assert compare(tree, cases) == len(cases)


def test_the_depth_limit_is_that_of_protobuf(tree):
    cases = [b""]
    while len(cases) < 104:
        cases.append(delimited(tree.ONE_TREE_FIELD_NUMBER, cases[-1]))
    groups = [b"\x9b\x01" * depth + b"\x9c\x01" * depth for depth in (99, 100, 101, 102)]
    assert compare(tree, cases[99:] + groups) == 4
