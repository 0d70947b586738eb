"""Gather the device code of a program's objects, and compile it as one job."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from accforge.cli.commands.job_options import FinishedJob, run_to_completion
from accforge.cli.fc.errors import BuildError
from accforge.codegen.manifest import CudaModule, DeviceGlobal, Kernel
from accforge.device.build.program import build_link_arguments
from accforge.jobs.request import JobRequest
from accforge.passes.linking.embedded_code import SECTION_NAME, EmbeddedUnit, parse_embedded_units

# The runtime is still missing, and nothing refers to the section.
_TRIAL_FLAGS = ("-Wl,--unresolved-symbols=ignore-all", "-Wl,--no-gc-sections")


def build_device_link_arguments(
    link: Sequence[str], targets: Sequence[str], server: str | None, temporary_directory: Path
) -> list[str]:
    """What to add to the command `link`, which has no `-o`: the compiled device code, and the runtime."""
    units = _collect_linked_units(link, temporary_directory)
    if units and "-shared" in link:
        raise BuildError(
            "a shared library cannot hold OpenACC device code or `declare` variables; use a static library"
        )
    starts = [unit.init_function for unit in units if unit.init_function]
    source = "".join(f"module attributes {{gpu.container_module}} {{\n{unit.code}}}\n" for unit in units if unit.code)
    if not source:
        return build_link_arguments(None, [], starts, temporary_directory)
    request = JobRequest(source=source, filename="<device code>", pipeline="acc-link-device-code", targets=[*targets])
    with run_to_completion(request, server) as finished_job:
        sys.stderr.write(finished_job.findings.log)
        if finished_job.output is None:
            raise BuildError
        if not (kernels := finished_job.findings.kernels):
            return build_link_arguments(None, [], starts, temporary_directory)
        module = _build_cuda_module(finished_job, targets[0])
        builds = {kernel.target: kernel for kernel in kernels}.values()
        images = [finished_job.read_artifact(build, "cubin") for build in builds]
        images += [finished_job.read_artifact(build, "ptx") for build in builds]
    return build_link_arguments(module, images, starts, temporary_directory)


def _collect_linked_units(link: Sequence[str], temporary_directory: Path) -> list[EmbeddedUnit]:
    """Only the linker knows which members of which libraries take part, so a trial link gathers their sections."""
    trial, section = temporary_directory / "trial-link", temporary_directory / "device-code"
    if shutil.which("objcopy") is None:
        raise BuildError("linking device code needs binutils; 'objcopy' is not on PATH")
    _run_tool([*link, *_TRIAL_FLAGS, "-o", trial])
    _run_tool(["objcopy", "-O", "binary", f"--only-section={SECTION_NAME}", trial, section])
    try:
        return parse_embedded_units(section.read_bytes())
    except ValueError as error:
        raise BuildError(str(error)) from None


def _run_tool(command: Sequence[str | Path]) -> None:
    """The real link repeats any warning."""
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if process.returncode:
        sys.stderr.write(process.stderr)
        raise BuildError


def _build_cuda_module(finished_job: FinishedJob, target: str) -> CudaModule:
    builds = [kernel for kernel in finished_job.findings.kernels if kernel.target == target]
    manifests = [json.loads(finished_job.read_artifact(kernel, "manifest")) for kernel in builds]
    kernels = TypeAdapter(tuple[Kernel, ...]).validate_python(manifests)
    variables = TypeAdapter(tuple[DeviceGlobal, ...]).validate_python(manifests[0]["globals"])
    return CudaModule(kernels[0].module, finished_job.read_artifact(builds[0], "cuda").decode(), kernels, variables)
