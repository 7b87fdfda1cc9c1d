"""Health checking, as a grpcio client sees it."""
import grpc
import pytest

from support import protos

HEALTH = protos.load("grpc/health/v1/health.proto", protos.GRPC_PROTOS)
CONTROL = protos.load("reflected.proto")
SERVING, NOT_SERVING, SERVICE_UNKNOWN = 1, 2, 3
QUICK_DRAIN = {"LULL_DRAIN_QUIET": "10ms"}
PATIENCE = 60


class Client:
    def __init__(self, server):
        self.server = server
        self.channel = grpc.insecure_channel(server.address)
        self.health = HEALTH.stub(self.channel, "Health")

    def check(self, service):
        try:
            request = HEALTH.HealthCheckRequest(service=service)
            return self.health.Check(request, timeout=PATIENCE).status
        except grpc.RpcError as error:
            return error.code()

    def watch(self, service):
        return self.health.Watch(HEALTH.HealthCheckRequest(service=service), timeout=PATIENCE)

    def set(self, service, serving):
        CONTROL.stub(self.channel, "Control").SetHealth(
            CONTROL.Setting(service=service, serving=serving), timeout=PATIENCE)


@pytest.fixture
def connect(processes):
    clients = []

    def start(*arguments, env=QUICK_DRAIN):
        clients.append(Client(processes.serve("health-server", *arguments, env=env)))
        return clients[-1]
    yield start
    for client in clients:
        client.channel.close()
        assert client.server.stop() == 0


def test_the_server_and_its_services_are_serving_by_default(connect):
    client = connect("--plain")
    for name in ("", "hello.Greeter", "reflected.v1.Control", "liveness"):
        assert client.check(name) == SERVING
    assert client.check("hello") == grpc.StatusCode.NOT_FOUND


def test_a_status_set_before_its_service_was_added_stands(connect):
    client = connect("--cold")
    assert (client.check("hello.Greeter"), client.check("")) == (NOT_SERVING, SERVING)


def test_a_watch_hears_of_each_change_to_its_own_name_and_of_nothing_else(connect):
    client = connect()
    watches = [client.watch("später") for _ in range(3)]
    assert [next(watch).status for watch in watches] == [SERVICE_UNKNOWN] * 3
    watches.pop().cancel()
    for serving, status in ((True, SERVING), (False, NOT_SERVING), (True, SERVING)):
        client.set("", not serving)
        client.set("später", serving)
        assert [next(watch).status for watch in watches] == [status] * 2
        client.set("später", serving)
        assert client.check("später") == status


def test_only_liveness_is_serving_in_a_drain_whatever_the_program_sets(connect):
    client = connect(env={"LULL_DRAIN_MIN_REDIRECT": "4s", "LULL_DRAIN_QUIET": "10ms"})
    whole, live, unknown = map(client.watch, ("", "liveness", "nobody"))
    assert [next(each).status for each in (whole, live, unknown)] == [
        SERVING, SERVING, SERVICE_UNKNOWN]

    client.server.signal()
    assert next(whole).status == NOT_SERVING
    client.set("hello.Greeter", True)
    client.set("new", True)
    assert [client.check(name) for name in ("", "hello.Greeter", "new", "liveness")] == [
        NOT_SERVING, NOT_SERVING, NOT_SERVING, SERVING]

    # The watches end by themselves, with nothing more to say, and none counts as aborted.
    for watch in (whole, live, unknown):
        with pytest.raises(grpc.RpcError) as ended:
            next(watch)
        assert ended.value.code() == grpc.StatusCode.UNAVAILABLE
    assert client.server.wait() == 0


def test_a_program_can_fail_its_liveness(connect):
    client = connect()
    client.set("liveness", False)
    assert client.check("liveness") == NOT_SERVING


def test_a_health_service_of_the_program_replaces_all_of_ours(connect):
    client = connect("--own-health")
    assert client.check("") == SERVICE_UNKNOWN
    assert client.watch("").code() == grpc.StatusCode.UNIMPLEMENTED
