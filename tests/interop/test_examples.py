"""The examples do what they say, and grpcurl needs no .proto file for them."""
import json
import queue
import subprocess
from signal import SIGINT

import grpc
import pytest
from hyperframe import frame as frames

from interop.programs import Code
from support import protos
from support.paths import built, program
from support.process import PATIENCE_SECONDS

TOUR = protos.load("tour.proto")


@pytest.fixture
def tour(programs):
    return programs.serve("server/examples/tour-server")


def test_hello_server_greets(programs):
    hello = protos.load("hello.proto")
    with grpc.insecure_channel(programs.serve("server/examples/hello-server").address) as channel:
        assert hello.stub(channel, "Greeter").SayHello(hello.Request(name="Åsa")).text == "Åsa"


def test_tour_client_makes_all_four_kinds_of_call(processes, tour):
    client = processes.start(built("client/examples/tour-client"), tour.address)
    assert client.wait() == 0
    assert client.lines == ["square 16", *(f"count {number}" for number in (1, 2, 3, 4)), "sum 10",
                            *(f"tally {number}" for number in (1, 3, 6, 10))]


def test_grpcurl_lists_describes_and_calls_the_tour(tour, tmp_path):
    def run(*words, data=None):
        flags = ["-plaintext", "-d", data] if data else ["-plaintext"]
        return subprocess.run([program("grpcurl"), *flags, tour.address, *words], cwd=tmp_path,
                              capture_output=True, text=True, timeout=PATIENCE_SECONDS)

    def values(method, data):
        output = run(f"tour.Numbers/{method}", data=data).stdout
        return [int(each["value"]) for each in json.loads("[%s]" % output.replace("}\n{", "},{"))]

    services = run("list").stdout.split()
    assert services == ["grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
                        "grpc.reflection.v1alpha.ServerReflection", "tour.Numbers"]
    everything = run("describe").stdout
    assert all(f"{service} is a service" in everything for service in services)
    assert "rpc Tally ( stream .tour.Number ) returns ( stream .tour.Number )" in everything
    assert "int64 below = 2" in run("describe", "tour.Range").stdout

    assert values("Square", '{"value": 7}') == [49]
    assert values("Count", '{"from": 1, "below": 4}') == [1, 2, 3]
    assert values("Sum", '{"value": 1} {"value": 2}') == [3]
    assert values("Tally", '{"value": 1} {"value": 2}') == [1, 3]
    assert "OutOfRange" in run("tour.Numbers/Square", data='{"value": 4000000000}').stderr
    assert json.loads(run("grpc.health.v1.Health/Check").stdout) == {"status": "SERVING"}


def test_the_endless_streams_of_the_tour_say_where_to_go_on_in_a_drain(programs, tour):
    client = programs.raw_client(tour, give_credit=False)
    count = client.start("/tour.Numbers/Count", TOUR.Range(below=1 << 62).SerializeToString())
    client.read_until(lambda: count.data)
    requests = queue.Queue()
    with grpc.insecure_channel(tour.address) as channel:
        tally = TOUR.stub(channel, "Numbers").Tally(iter(requests.get, None))
        requests.put(TOUR.Number(value=7))
        assert next(tally).value == 7
        tour.signal(SIGINT)
        assert (tally.code(), tally.details()) == (Code.UNAVAILABLE, "go on elsewhere from 7")
        requests.put(None)

    client.wait_goaway()
    client.send(*(frames.WindowUpdateFrame(target, 1 << 30) for target in (0, count.id)))
    numbers = [TOUR.Number.FromString(each).value for each in client.wait(count).messages]
    assert numbers == list(range(len(numbers)))
    assert count.status_message == f"ask again from {len(numbers)}"
    client.close()
    assert tour.wait() == 0
