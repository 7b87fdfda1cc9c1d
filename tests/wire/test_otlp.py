"""An OTLP receiver reads a grpcio client's exports exactly. `make check-otlp` runs this."""
import json
import os
from pathlib import Path

import grpc
import pytest

from support import protos
from wire import meaning
from wire.inputs import Inputs

SERVICE = "opentelemetry/proto/collector/metrics/v1/metrics_service.proto"


@pytest.fixture
def otlp():
    if "OTLP_ROOT" not in os.environ:
        pytest.skip("needs the receiver that `make check-otlp` builds")
    return protos.load(SERVICE, Path(os.environ["OTLP_ROOT"]))


def export(processes, otlp, requests, compression=None):
    """Sends the requests to a new receiver. Returns the replies and the stopped receiver."""
    receiver = processes.serve("tests/wire/otlp/receiver")
    with grpc.insecure_channel(receiver.address, compression=compression) as channel:
        stub = otlp.stub(channel, "MetricsService")
        replies = [stub.Export(request, timeout=60) for request in requests]
    assert receiver.stop() == 0
    read = [meaning.of_dump(json.loads(match[1]), requests[0].DESCRIPTOR)
            for match in receiver.find_log("^export (.*)")]
    assert read == [meaning.of_message(request) for request in requests]
    return replies, receiver


def test_an_optional_zero_differs_from_an_absent_field(processes, otlp):
    request = otlp.ExportMetricsServiceRequest()
    resource = request.resource_metrics.add()
    resource.resource.attributes.add(key="service.name", value={"string_value": "caisse №1"})
    resource.resource.attributes.add(key="empty", value={"string_value": ""})
    metrics = resource.scope_metrics.add().metrics
    metrics.add(name="queue").gauge.data_points.add(as_int=0)
    points = metrics.add(name="latency", unit="ms").histogram.data_points
    points.add(count=3, sum=7.5, min=0.0, max=5.0, bucket_counts=[1, 2], explicit_bounds=[1.0])
    points.add()
    points.add(sum=0.0, max=-0.0)

    [reply], receiver = export(processes, otlp, [request])
    assert reply.partial_success.rejected_data_points == 3
    assert [match[1] for match in receiver.find_log("^point (.*)")] == [
        "0x1.ep+2 0x0p+0 0x1.4p+2", "none none none", "0x0p+0 none -0x0p+0"]


@pytest.mark.parametrize("compression", [None, grpc.Compression.Gzip])
def test_random_exports(processes, otlp, compression):
    inputs = Inputs(1)
    requests = [inputs.fill(otlp.ExportMetricsServiceRequest(), 8) for _ in range(60)]
    replies, _ = export(processes, otlp, requests, compression)
    assert sum(reply.partial_success.rejected_data_points for reply in replies) > 0
