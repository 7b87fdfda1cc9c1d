"""Server reflection, as grpcio sees it."""
import queue

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

from support import protos

QUICK_DRAIN = {"LULL_DRAIN_QUIET": "10ms"}
NOT_FOUND, UNIMPLEMENTED = 5, 12
SERVICES = ["grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection",
            "grpc.reflection.v1alpha.ServerReflection", "hello.Greeter", "reflected.v1.Control"]
SYMBOLS = {
    "reflected.proto": [f"reflected.v1.{name}" for name in (
        "Control", "Control.SetHealth", "Setting", "Setting.serving", "Setting.choice",
        "Setting.LevelsEntry", "Setting.Inner.Innermost", "Setting.Inner.Mood",
        "Setting.Inner.CALM", "Setting.Inner.mood", "Level", "LOW", "weight")],
    "sample2.proto": ["sample2.Pair.left"],
    "google/protobuf/empty.proto": ["google.protobuf.Empty"],
    "grpc/health/v1/health.proto": ["grpc.health.v1.Health.Watch"],
}


class Session:
    """One stream, on which each request is answered before the next is sent."""

    def __init__(self, channel, version):
        self.proto = protos.load(f"grpc/reflection/{version}/reflection.proto", protos.GRPC_PROTOS)
        self.method = self.proto.stub(channel, "ServerReflection").ServerReflectionInfo
        self.requests = queue.Queue()
        self.responses = self.method(iter(self.requests.get, None), timeout=60)

    def ask(self, **question):
        request = self.proto.ServerReflectionRequest(host="here", **question)
        self.requests.put(request)
        response = next(self.responses)
        assert (response.valid_host, response.original_request) == ("here", request)
        return response

    def files(self, **question):
        return [descriptor_pb2.FileDescriptorProto.FromString(each)
                for each in self.ask(**question).file_descriptor_response.file_descriptor_proto]

    def services(self):
        found = self.ask(list_services="").list_services_response
        return sorted(each.name for each in found.service)


@pytest.fixture
def connect(processes):
    opened = []

    def start(*arguments, version="v1"):
        server = processes.serve("health-server", *arguments, env=QUICK_DRAIN)
        channel = grpc.insecure_channel(server.address)
        opened.append((server, channel, Session(channel, version)))
        return server, opened[-1][2]
    yield start
    for server, channel, session in opened:
        session.requests.put(None)
        channel.close()
        assert server.stop() == 0


@pytest.mark.parametrize("version", ["v1", "v1alpha"])
def test_every_service_is_listed_and_its_files_make_a_whole_pool(connect, version):
    _, session = connect(version=version)
    assert session.services() == SERVICES
    for service in SERVICES:
        files = session.files(file_containing_symbol=service)
        by_name = {file.name: file for file in files}
        assert len(by_name) == len(files)
        pool = descriptor_pool.DescriptorPool()

        def add(file):
            for name in file.dependency:
                add(by_name[name])
            pool.Add(file)
        add(files[0])
        assert pool.FindServiceByName(service).file.name == files[0].name
    session.requests.put(None)
    assert list(session.responses) == []


def test_files_are_found_by_name_and_by_symbols_of_every_kind(connect):
    _, session = connect()
    for name, symbols in SYMBOLS.items():
        expected = session.files(file_by_filename=name)
        assert expected[0].name == name
        for symbol in symbols:
            assert session.files(file_containing_symbol=symbol) == expected, symbol


def test_extensions(connect):
    _, session = connect()
    for kind, numbers in (("sample2.Tree", [101, 150]), ("sample2.Pair", [])):
        found = session.ask(all_extension_numbers_of_type=kind).all_extension_numbers_response
        assert (found.base_type_name, found.extension_number) == (kind, numbers)
        for number in numbers:
            question = {"containing_type": kind, "extension_number": number}
            assert session.files(file_containing_extension=question)[0].name == "reflected.proto"


def test_what_is_not_there_gets_an_error_and_the_stream_goes_on(connect):
    _, session = connect()
    for question in (
            {"file_by_filename": "hello.Greeter"}, {"file_by_filename": ""},
            {"file_containing_symbol": "hello.proto"}, {"file_containing_symbol": "hello.Greete"},
            {"file_containing_extension": {"containing_type": "sample2.Tree"}},
            {"all_extension_numbers_of_type": "sample2.Nothing"}):
        assert session.ask(**question).error_response.error_code == NOT_FOUND, question
    assert session.ask().error_response.error_code == UNIMPLEMENTED
    assert session.services() == SERVICES


def test_requests_sent_far_ahead_are_all_answered_in_order(connect):
    _, session = connect()
    request = session.proto.ServerReflectionRequest
    requests = [request(host=str(i), file_by_filename="reflected.proto") for i in range(1500)]
    responses = session.method(iter(requests), timeout=60)
    assert [each.original_request for each in responses] == requests


def test_an_idle_stream_does_not_hold_up_the_drain(connect):
    server, session = connect()
    assert session.services() == SERVICES
    assert server.stop() == 0
    assert session.responses.code() == grpc.StatusCode.UNAVAILABLE


def test_a_health_service_of_the_program_is_the_one_described(connect):
    _, session = connect("--own-health")
    assert session.services() == SERVICES
    assert session.files(file_containing_symbol=SERVICES[0])[0].name == "own_health.proto"


def test_reflection_is_off_by_default(connect):
    _, session = connect("--plain")
    assert session.responses.code() == grpc.StatusCode.UNIMPLEMENTED
