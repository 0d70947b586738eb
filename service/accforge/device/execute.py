"""Run generated host code and kernels, confined, on the emulator or a GPU."""

import ctypes
import math
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from accforge.codegen.manifest import CudaModule
from accforge.device.build import toolchain
from accforge.device.compilers.base import Compiler
from accforge.device.compilers.selection import create_compiler
from accforge.device.execution.gpus import PYCUDA_PROCESS, find_gpus
from accforge.device.execution.records import encode_record
from accforge.device.execution.reports import ProcessReport, read_report
from accforge.device.execution.results import DeviceName, Execution, Limits, RunError, create_run_error
from accforge.device.execution.supervisor import ChildProcess, Supervisor

_SHARED_BUFFER_BYTES = 8 << 20
_MFD_CLOEXEC = 1


def execute(
    host_source: str,
    modules: Sequence[CudaModule] = (),
    inputs: Sequence[bytes] = (),
    *,
    device: DeviceName | Literal["auto"] = "emulator",
    limits: Limits | None = None,
    seed: int | None = None,
    compiler: Compiler | None = None,
) -> Execution:
    """Runs `accforge_main` of the host source, which native/include/accforge_host.h describes. Raises RunError.

    With a seed, the emulator runs threads in a random order, and async work waits until something waits for it.
    `compiler` makes the cubins for a GPU, and raises CompileError if it cannot.
    """
    if sys.platform != "linux":
        raise create_run_error("unsupported", f"running a program needs Linux, but the platform is '{sys.platform}'")
    with tempfile.TemporaryDirectory(prefix="accforge-run-") as scratch_directory:
        run = _Run(Path(scratch_directory).resolve(), modules, _resolve_device(device), limits or Limits(), seed)
        run.build_images(host_source, compiler)
        return run.run_processes(inputs)


def _resolve_device(device: DeviceName | Literal["auto"]) -> DeviceName:
    if device == "auto":
        return "gpu" if find_gpus() else "emulator"
    if device == "gpu" and not find_gpus():
        raise create_run_error(
            "unsupported", "no GPU is available here: the device 'gpu' needs an NVIDIA driver and PyCUDA"
        )
    return device


@dataclass(frozen=True)
class _Run:
    directory: Path
    modules: Sequence[CudaModule]
    device: DeviceName
    limits: Limits
    seed: int | None

    @property
    def host_image(self) -> Path:
        return self.directory / "host.image"

    @property
    def device_images(self) -> list[Path]:
        return [self.directory / f"module-{index}.image" for index in range(len(self.modules))]

    def build_images(self, host_source: str, compiler: Compiler | None) -> None:
        with ThreadPoolExecutor(max(os.cpu_count() or 1, 2)) as pool:
            futures: list[Future[None] | Future[Path]] = [
                pool.submit(toolchain.build_host_image, host_source, self.host_image, self.limits),
                *(
                    pool.submit(self._build_module, module, image, compiler)
                    for module, image in zip(self.modules, self.device_images, strict=True)
                ),
                pool.submit(toolchain.get_runner_path),
            ]
        for future in futures:
            future.result()

    def _build_module(self, module: CudaModule, image: Path, compiler: Compiler | None) -> None:
        if self.device == "gpu":
            image.write_bytes((compiler or create_compiler("auto")).compile(module.source, find_gpus()[0].target).cubin)
        else:
            toolchain.build_emulator_image(module, image, self.limits)

    def run_processes(self, inputs: Sequence[bytes]) -> Execution:
        with Supervisor(self.limits) as supervisor, tempfile.TemporaryFile(dir=self.directory) as stdin:
            stdin.write(encode_record(inputs))
            stdin.seek(0)
            host_command = [*self._get_runner_command(), "--host", str(self.host_image)]
            if self.device == "emulator":
                children = [supervisor.start([*host_command, *self._get_module_options()], {}, stdin)]
            else:
                host_end, device_end = _open_channel(supervisor)
                children = [self._start_device(supervisor, device_end), supervisor.start(host_command, host_end, stdin)]
            supervisor.wait()

        reports = [read_report(bytes(child.report.data)) for child in children]
        stdout = supervisor.stdout.data[: self.limits.stdout_bytes].decode(errors="replace")
        if error := self._find_error(supervisor, children, reports):
            error.stdout = stdout
            raise error
        host_report = reports[-1]
        return Execution(
            self.device,
            tuple(host_report.outputs),
            stdout,
            tuple(host_report.launches),
            tuple(host_report.copies),
            host_report.is_log_complete,
        )

    def _get_limit_options(self) -> list[str]:
        # Each process has its own slightly longer timeout, in case the supervisor dies.
        return ["--memory", str(self.limits.memory_bytes), "--seconds", str(math.ceil(self.limits.seconds) + 2)]

    def _get_runner_command(self) -> list[str]:
        seed = [] if self.seed is None else ["--seed", str(self.seed % 2**64)]
        return [
            str(toolchain.get_runner_path()),
            *self._get_limit_options(),
            "--confine",
            str(int(self.limits.confined)),
            *seed,
        ]

    def _get_module_options(self) -> list[str]:
        pairs = zip(self.modules, self.device_images, strict=True)
        return [argument for module, image in pairs for argument in ("--module", module.name, "--image", str(image))]

    def _start_device(self, supervisor: Supervisor, channel: dict[str, int]) -> ChildProcess:
        if self.device == "gpu":
            command = [*PYCUDA_PROCESS, *self._get_limit_options(), *self._get_module_options()]
            return supervisor.start(command, channel, environment=os.environ)
        return supervisor.start([*self._get_runner_command(), *self._get_module_options()], channel)

    def _find_error(
        self, supervisor: Supervisor, children: list[ChildProcess], reports: list[ProcessReport]
    ) -> RunError | None:
        """The device precedes the host in both lists: if the device fails, the host reports only the position."""
        limits = self.limits
        if supervisor.stdout.has_overflowed:
            return create_run_error("limit", f"the run printed more than its limit of {limits.stdout_bytes} bytes")
        output_bytes = sum(map(len, reports[-1].outputs))
        if output_bytes > limits.output_bytes or any(child.report.has_overflowed for child in children):
            return create_run_error("limit", f"the run's results exceed their limit of {limits.output_bytes} bytes")
        if all(report.is_finished and not report.failure for report in reports):
            return None

        images = [self.host_image, *self.device_images]
        position = next(filter(None, (report.find_failure_position(images) for report in reports)), None)
        if supervisor.timed_out:
            return create_run_error("limit", f"the run exceeded its time limit of {limits.seconds:g} s", position)
        child, report = next(
            pair for pair in zip(children, reports, strict=True) if pair[1].failure or not pair[1].is_finished
        )
        kind, message = report.failure or (
            "runtime",
            f"the run ended early, {_describe_exit_status(child.process.returncode)}",
        )
        return create_run_error(kind, message, position)


def _open_channel(supervisor: Supervisor) -> tuple[dict[str, int], dict[str, int]]:
    """Return the file descriptors of the host's endpoint and of the device's endpoint."""
    shared_buffer = supervisor.register_child_descriptor(_create_memory_file())
    os.ftruncate(shared_buffer, _SHARED_BUFFER_BYTES)
    read_request, write_request = map(supervisor.register_child_descriptor, os.pipe())
    read_reply, write_reply = map(supervisor.register_child_descriptor, os.pipe())
    return (
        {"--incoming": read_reply, "--outgoing": write_request, "--window": shared_buffer},
        {"--incoming": read_request, "--outgoing": write_reply, "--window": shared_buffer},
    )


def _create_memory_file() -> int:
    """Calls libc, because a Python built against an old glibc has no `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"accforge-window", _MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), f"memfd_create: {os.strerror(ctypes.get_errno())}")
    return descriptor


def _describe_exit_status(status: int) -> str:
    return f"on the signal '{signal.strsignal(-status)}'" if status < 0 else f"with the exit status {status}"
