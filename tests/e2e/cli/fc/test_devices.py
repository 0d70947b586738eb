"""The three devices of an executable. `nvidia` runs on a mock driver that is backed by the emulator."""

import importlib.util
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from accforge.codegen.manifest import DeviceGlobal
from accforge.common.targets import TARGETS
from accforge.device.build import toolchain
from accforge.device.build.program import build_link_arguments
from accforge.device.build.toolchain import NATIVE_DIRECTORY
from support.fc import build_executable, run_executable
from support.native import create_cuda_module

SOURCES = Path(__file__).with_name("devices")
KERNELS = """extern __shared__ __align__(16) unsigned char accforge_dynamic_shared[];
extern "C" { __device__ int scale[1]; }
KERNEL reverse(int *a) {
  int *shared = (int *)accforge_dynamic_shared + 15000;
  AT(shared + threadIdx.x) = AT(a + threadIdx.x);
  __syncthreads();
  AT(a + threadIdx.x) = AT(shared + 63 - threadIdx.x) * AT(scale); }
KERNEL overrun(int *a) { AT(a + 64) = 1; }
KERNEL divide(int *a) { AT(a) = AT(scale) / AT(a + 1); }
KERNEL rendezvous() {}"""
CUBIN_HEADER = b"\x7fELF".ljust(49, b"\0") + bytes([90]).ljust(15, b"\0")  # e_flags holds the architecture
SEPARATE_MEMORY_OUTPUT, SHARED_MEMORY_OUTPUT = "0 189 3\n", "315 315 5\n"


def find_cuda_headers():
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not installed")
    plan = subprocess.run([nvcc, "--dryrun", "-c", "none.cu"], capture_output=True, text=True, check=True).stderr
    return re.search(r'INCLUDES="-I([^"]+)"', plan)[1]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """It holds the program, with nothing that the link step made beside it."""
    directory, scratch = tmp_path_factory.mktemp("devices"), tmp_path_factory.mktemp("link")
    module = replace(
        create_cuda_module(KERNELS), globals=(DeviceGlobal("module.scale", "m", "scale", 4, False, False),)
    )
    linked = build_link_arguments(module, [CUBIN_HEADER, b".target sm_90"], ["start"], scratch)
    command = [
        "c++",
        "-I",
        NATIVE_DIRECTORY,
        "-rdynamic",
        SOURCES / "program.cpp",
        *linked,
        "-o",
        directory / "program",
    ]
    subprocess.run(command, check=True)
    for context in range(2):
        shutil.copy(scratch / "embedded" / "emulator_image", directory / f"image{context}")
    shutil.rmtree(scratch)
    return directory


@pytest.fixture(scope="module")
def driver(directory):
    """Compiling it also compares the runtime's declarations with cuda.h."""
    flags = ["-std=c++17", "-shared", "-fPIC", "-I", NATIVE_DIRECTORY, "-I", find_cuda_headers()]
    subprocess.run(["c++", *flags, SOURCES / "libcuda.cpp", "-o", directory / "libcuda.so.1"], check=True)
    return {"LD_LIBRARY_PATH": str(directory), "TEST_IMAGE": str(directory / "image")}


@pytest.fixture
def run(directory):
    def run(function, device=None, **variables):
        env = variables | ({} if device is None else {"ACC_DEVICE_TYPE": device})
        result = subprocess.run([directory / "program", function], env=env, capture_output=True, text=True, timeout=60)
        return result.returncode, result.stdout, result.stderr

    return run


def test_the_emulator_has_its_own_memory_and_the_host_shares_it(run):
    assert run("compute", " Emulator ") == (0, SEPARATE_MEMORY_OUTPUT, "")
    assert run("compute", "HOST") == (0, SHARED_MEMORY_OUTPUT, "")


def test_notify_logs_each_copy_and_launch(run):
    launch = "accforge: launch reverse, grid 1x1x1, block 64x1x1 at p.f90:11:9"
    assert run("compute", "emulator", ACCFORGE_NOTIFY="1")[2].splitlines() == [
        "accforge: copy 'scale' to device, 4 bytes at m.f90:2:1",
        "accforge: copy 'unused' to device, 4 bytes at m.f90:3:1",
        "accforge: copy 'a' to device, 256 bytes at p.f90:10:9",
        launch,
        "accforge: copy 'a' to host, 256 bytes at p.f90:12:9",
    ]
    assert run("compute", "host", ACCFORGE_NOTIFY="1")[2].splitlines() == [launch]


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"ACC_DEVICE_TYPE": "Radeon"}, "ACC_DEVICE_TYPE is 'Radeon', but must be nvidia, emulator or host"),
        ({"ACC_DEVICE_NUM": "-1"}, "ACC_DEVICE_NUM is '-1', but must be a whole number from 0 to 2147483647"),
        ({"ACC_DEVICE_NUM": "1"}, "there is no host device 1: there is 1, numbered from 0"),
        ({"ACCFORGE_NOTIFY": "yes"}, "ACCFORGE_NOTIFY is 'yes', but must be a whole number from 0 to 1"),
    ],
)
def test_a_bad_setting_is_an_error(run, variables, message):
    assert run("compute", **{"ACC_DEVICE_TYPE": "host"} | variables) == (1, "", f"accforge: error: {message}\n")


@pytest.mark.parametrize(
    ("function", "printed", "message"),
    [
        ("overrun", "before\n", "kernel.cu:8: error: out-of-bounds access: 4 bytes at offset 256 of 'a'"),
        ("divide", "", "p.f90:11:9: error: an arithmetic fault"),
        ("absent", "", "p.f90:20:9: error: 'a' is not present on the device"),
        ("too_large", "", "p.f90:21:9: error: out of device memory"),
    ],
)
def test_a_failure_is_located(run, function, printed, message):
    status, stdout, stderr = run(function, "emulator")
    assert (status, stdout, stderr[: len(message)]) == (1, printed, message)


def test_program_keeps_its_signal_and_exit_handlers(run):
    assert run("own_signal", "emulator") == (42, SEPARATE_MEMORY_OUTPUT * 2, "")


def test_deferred_async_work_completes_at_exit(run):
    assert run("compute", "emulator", ACCFORGE_SEED="5") == (0, SEPARATE_MEMORY_OUTPUT, "")
    status, _, log = run("never_wait", "emulator", ACCFORGE_SEED="5", ACCFORGE_NOTIFY="1")
    assert status == 0
    assert log.index("end\n") < log.index("accforge: launch")


def test_each_device_keeps_its_own_data(run, driver):
    states = "4:0:1:1 2:0:1:1 4:0:1:1 4:0:1:1 4:0:0:1 1048576 accforge\n"
    assert run("switch_devices", "emulator") == (0, states + SEPARATE_MEMORY_OUTPUT, "")
    states = "4:0:1:1 2:0:1:1 4:1:0:1 4:0:1:1 4:0:0:1 1048576 CUDA 13.2\n"
    assert run("switch_devices", "nvidia", **driver)[:2] == (0, states + SEPARATE_MEMORY_OUTPUT)


def test_synchronous_copy_is_complete_on_return(run, driver):
    assert run("copy_in_each_way", "nvidia", **driver)[:2] == (0, "1 2 3 4 5 6 6 attached\n")


@pytest.mark.parametrize(
    ("device", "variables"), [("emulator", {}), ("emulator", {"ACCFORGE_SEED": "3"}), ("host", {}), ("nvidia", {})]
)
def test_host_threads_use_the_devices_concurrently(run, driver, device, variables):
    assert run("compute_in_threads", device, **variables, **driver)[:2] == (0, "0 errors, default queue 0\n")


def test_a_thread_that_waits_for_its_kernel_does_not_block_other_threads(run, driver):
    assert run("overlap_kernels", "nvidia", **driver)[:2] == (0, "completed\n")


def test_gpu_is_selected_and_initialized(run, driver):
    expected_stderr = (
        "context 10\nheap 8388608\nstack 8192\nload cubin sm_90\naccforge: running on GPU 0, Test GPU 10\n"
    )
    assert run("compute", **driver) == (0, SEPARATE_MEMORY_OUTPUT, expected_stderr)
    chosen = {"ACC_DEVICE_NUM": "1", "ACCFORGE_HEAP_BYTES": "4096", "ACCFORGE_STACK_BYTES": "2048"}
    expected_stderr = "context 11\nheap 4096\nstack 2048\nload ptx sm_90\n"
    assert run("compute", "nvidia", TEST_ARCHITECTURE="100", **chosen, **driver) == (
        0,
        SEPARATE_MEMORY_OUTPUT,
        expected_stderr,
    )


@pytest.mark.parametrize(
    ("function", "variables", "message"),
    [
        ("compute", {"TEST_ARCHITECTURE": "86"}, "refused (218); link the program with --gpu-arch=sm_86"),
        ("compute", {"ACC_DEVICE_NUM": "2"}, "there is no nvidia device 2: there are 2"),
        ("overrun", {}, "p.f90:11:9: error: kernel 'overrun' failed on the GPU: refused (700)"),
        ("too_large", {}, "p.f90:21:9: error: out of device memory"),
    ],
)
def test_driver_errors_are_reported(run, driver, function, variables, message):
    status, _, stderr = run(function, **variables, **driver)
    assert status == 1
    assert message in stderr


def build_for_test_driver(directory, source):
    """Returns a function that runs the default build of the Fortran `source` on the test driver."""
    build_emulator_image = toolchain.build_emulator_image

    def build_and_keep_image(module, image, limits):
        build_emulator_image(module, image, limits)
        for context in range(2):
            shutil.copy(image, directory / f"image{context}")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(toolchain, "build_emulator_image", build_and_keep_image)
        program = build_executable(directory, source, "-Wl,--export-dynamic")
    return lambda **variables: run_executable(program, "nvidia", **variables | {"TEST_IMAGE": str(directory / "image")})


@pytest.fixture(scope="module")
def run_two_gpus(tmp_path_factory):
    return build_for_test_driver(tmp_path_factory.mktemp("two_gpus"), SOURCES / "two_gpus.f90")


@pytest.mark.parametrize("default_number", ["0", "1"])
def test_device_selection_and_shutdown_on_two_gpus(run_two_gpus, driver, default_number):
    process = run_two_gpus(ACC_DEVICE_NUM=default_number, **driver)
    assert (process.returncode, process.stdout) == (0, "PASS\n"), process.stderr


@pytest.mark.parametrize("architecture", [int(target[3:]) for target in TARGETS if not target.endswith("a")])
def test_a_default_build_starts_on_every_architecture(run_two_gpus, driver, architecture):
    process = run_two_gpus(TEST_ARCHITECTURE=str(architecture), **driver)
    assert (process.returncode, process.stdout) == (0, "PASS\n"), process.stderr
    image_format = "cubin" if architecture in (75, 90) else "ptx"
    assert f"load {image_format} sm_{75 if architecture < 90 else 90}\n" in process.stderr


def test_the_library_accepts_memory_from_the_drivers_allocator(tmp_path, driver):
    process = build_for_test_driver(tmp_path, SOURCES.with_name("correctness") / "foreign_device_memory.f90")(**driver)
    assert (process.returncode, process.stdout) == (0, "PASS\n"), process.stderr


def assert_only_the_default_falls_back(run, reason, **variables):
    status, stdout, stderr = run("compute", **variables)
    assert (status, stdout, stderr.count("\n")) == (0, SHARED_MEMORY_OUTPUT, 1)
    assert stderr.startswith(f"accforge: running on the host, because the NVIDIA driver {reason}")
    status, stdout, stderr = run("compute", "nvidia", **variables)
    assert (status, stdout) == (1, "")
    assert stderr.startswith(f"accforge: error: there is no nvidia device: the NVIDIA driver {reason}")


def test_a_driver_with_no_gpu(run, driver):
    assert_only_the_default_falls_back(run, "does not start: refused (100)", TEST_GPUS="0", **driver)


def test_a_driver_that_cannot_be_loaded(run, tmp_path):
    (tmp_path / "libcuda.so.1").write_text("not a library")
    assert_only_the_default_falls_back(run, "cannot be loaded", LD_LIBRARY_PATH=str(tmp_path))


def test_the_toolkits_stub_has_every_symbol_but_does_not_start(run):
    pycuda = importlib.util.find_spec("pycuda") or pytest.skip("PyCUDA is not installed")
    stub = Path(pycuda.origin).with_name("driver-stub")
    if not stub.exists():
        pytest.skip("PyCUDA was built for a real driver")
    assert_only_the_default_falls_back(run, "does not start", LD_LIBRARY_PATH=str(stub))
