"""The live nodes. They determine what `auto` resolves to, where jobs are routed, and the cache keys."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from accforge.jobs.nodes import NodeInfo
from accforge.jobs.request import JobRequest
from accforge.store.nodes import NodeRecord

# Procrastinate's queues. The `gpu` queue has two subqueues, because a node can have PyCUDA and no device.
Subqueue = Literal["cpu", "gpu", "gpu.device"]
SUBQUEUES: tuple[Subqueue, ...] = ("cpu", "gpu", "gpu.device")


def get_subqueues(node: NodeInfo) -> list[Subqueue]:
    can_compile = "gpu" in node.queues and "pycuda" in node.compilers
    is_served = {"cpu": "cpu" in node.queues, "gpu": can_compile, "gpu.device": can_compile and node.can_run_on_gpu}
    return [subqueue for subqueue in SUBQUEUES if is_served[subqueue]]


def get_second_stage_subqueue(request: JobRequest) -> Subqueue | None:
    """The subqueue that a resolved request moves to after its passes, if any work remains."""
    if request.run is not None and request.run.device == "gpu":
        return "gpu.device"
    return "gpu" if request.targets and request.options.compiler == "pycuda" else None


def replace_auto_options(request: JobRequest, compiler: str, device: str) -> JobRequest:
    """Return the request with `compiler` and `device` substituted for `auto`."""
    options, run = request.options, request.run
    if options.compiler == "auto":
        options = options.model_copy(update={"compiler": compiler})
    if run is not None and run.device == "auto":
        run = run.model_copy(update={"device": device})
    return request.model_copy(update={"options": options, "run": run})


def combine_toolchains(resolved: JobRequest, first_toolchain: str, second_toolchain: str | None) -> str:
    """For the cache key. It includes the toolchain of each stage, so a result is never reused across versions."""
    return f"{first_toolchain}\nthen {resolved.options.compiler}\n{second_toolchain}"


@dataclass(frozen=True)
class RegisteredNode:
    info: NodeInfo
    toolchain: str


@dataclass(frozen=True)
class NodeRegistry:
    nodes: tuple[RegisteredNode, ...] = ()

    @staticmethod
    def from_records(records: Iterable[NodeRecord]) -> NodeRegistry:
        return NodeRegistry(tuple(RegisteredNode(_parse_node_info(record), record.toolchain) for record in records))

    def get_toolchain(self, subqueue: Subqueue) -> str | None:
        """The toolchain of the newest node that serves `subqueue`."""
        serving = (
            node for node in reversed(self.nodes) if not node.info.draining and subqueue in get_subqueues(node.info)
        )
        return next((member.toolchain for member in serving), None)

    def has_node_for(self, subqueue: Subqueue) -> bool:
        return self.get_toolchain(subqueue) is not None

    def resolve_request(self, request: JobRequest) -> JobRequest:
        """Replace `auto` with PyCUDA and the GPU if a node has a GPU, else with NVRTC and the emulator."""
        if self.has_node_for("gpu.device"):
            return replace_auto_options(request, "pycuda", "gpu")
        return replace_auto_options(request, "nvrtc", "emulator")

    def get_request_toolchain(self, request: JobRequest, first_toolchain: str) -> str:
        """The combined toolchain that would run the request now, if its first stage used `first_toolchain`."""
        resolved = self.resolve_request(request)
        subqueue = get_second_stage_subqueue(resolved)
        return combine_toolchains(resolved, first_toolchain, self.get_toolchain(subqueue) if subqueue else None)


def _parse_node_info(record: NodeRecord) -> NodeInfo:
    node_info = NodeInfo.model_validate_json(record.description)
    return node_info.model_copy(update={"id": str(record.id), "heartbeat_at": record.heartbeat_at})
