"""Job routing, tested with synthetic node descriptions, so that no GPU is needed."""

import pytest

from accforge.jobs.nodes import Device
from accforge.jobs.request import JobRequest
from accforge.scheduler.cluster.node_registry import (
    NodeRegistry,
    RegisteredNode,
    get_second_stage_subqueue,
    get_subqueues,
)
from accforge.scheduler.node_description import describe_local_node
from support.jobs import OPENACC_REQUEST

RUN = OPENACC_REQUEST | {"run": {"entry": "scale"}}
PYCUDA = OPENACC_REQUEST | {"options": {"compiler": "pycuda"}}


def create_member(queue, target=None, toolchain="tools", **changes):
    devices = [Device(name="a GPU", target=target, memory_bytes=1 << 30)] if target else []
    fields = {"queues": [queue], "compilers": ["nvrtc", "pycuda"], "devices": devices}
    return RegisteredNode(describe_local_node(["cpu"], 1).model_copy(update=fields | changes), toolchain)


@pytest.mark.parametrize(
    ("node", "subqueues"),
    [
        (create_member("cpu", "sm_90"), ["cpu"]),
        (create_member("gpu"), ["gpu"]),
        (create_member("gpu", "sm_90"), ["gpu", "gpu.device"]),
        (create_member("gpu", "sm_61"), ["gpu"]),
        (create_member("gpu", "sm_90", compilers=["nvrtc"]), []),
    ],
)
def test_node_serves_only_supported_queues(node, subqueues):
    assert get_subqueues(node.info) == subqueues


@pytest.mark.parametrize(
    ("node", "chosen"),
    [
        (create_member("gpu", "sm_90"), ("pycuda", "gpu", "gpu.device")),
        (create_member("gpu"), ("nvrtc", "emulator", None)),
        (create_member("gpu", "sm_90", draining=True), ("nvrtc", "emulator", None)),
    ],
)
def test_auto_options_resolve_from_available_nodes(node, chosen):
    resolved = NodeRegistry((create_member("cpu"), node)).resolve_request(JobRequest(**RUN))
    assert (resolved.options.compiler, resolved.run.device, get_second_stage_subqueue(resolved)) == chosen


def test_explicit_options_are_not_overridden():
    request = JobRequest(**PYCUDA, run={"entry": "scale", "device": "gpu"})
    assert NodeRegistry().resolve_request(request) == request


def test_cache_key_includes_toolchain_of_each_required_stage():
    def get_toolchain_key(request, first, *nodes):
        return NodeRegistry(nodes).get_request_toolchain(JobRequest(**request), first)

    old, new = create_member("gpu", toolchain="old"), create_member("gpu", toolchain="new")
    routes = [("a", old), ("b", old), ("a", new), ("a",)]
    assert len({get_toolchain_key(PYCUDA, *route) for route in routes}) == len(routes)
    assert (
        get_toolchain_key(OPENACC_REQUEST, "a", old)
        == get_toolchain_key(OPENACC_REQUEST, "a")
        != get_toolchain_key(OPENACC_REQUEST, "a", create_member("gpu", "sm_90"))
    )
