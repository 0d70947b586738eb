"""The channel to a device in another process, with each server implementation."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest

from accforge.device import execute
from accforge.device.execution import gpus
from accforge.device.execution.records import decode_records, encode_record
from accforge.device.execution.results import Limits
from support.native import capture_run_error, decode_outputs, run_host, run_kernel

needs_pycuda = pytest.mark.skipif(not importlib.util.find_spec("pycuda"), reason="PyCUDA is not installed")
needs_no_gpu = pytest.mark.skipif(bool(gpus.find_gpus()), reason="this machine has a GPU")

# Serves protocol.py from plain memory, and prints the launches that it is asked for.
PYTHON_DEVICE = """
import mmap, os, sys
from accforge.device.execution.protocol import serve_requests
from accforge.device.execution.records import encode_record

class Memory:
    data = bytearray(64)
    def allocate(self, size):
        self.data += bytes(size)
        return len(self.data) - size
    def free(self, address): print("free", address, flush=True)
    def copy_to_device(self, address, data): self.data[address : address + len(data)] = data
    def copy_to_host(self, data, address): data[:] = self.data[address : address + len(data)]
    def launch(self, request): return print(*vars(request).values(), flush=True) or 0.25
    def synchronize(self): pass
    def find_global(self, module, symbol): return {("m", "table"): (16, 8)}[module, symbol]

option = dict(zip(sys.argv[1::2], sys.argv[2::2]))
incoming, outgoing, window, report = (int(option["--" + name]) for name in "incoming outgoing window report".split())
serve_requests(Memory(), open(incoming, "rb"), open(outgoing, "wb"), mmap.mmap(window, 0))
os.write(report, encode_record([b"finished"]))
"""


@pytest.fixture
def claimed_gpu(monkeypatch):
    monkeypatch.setattr(execute, "find_gpus", lambda: (gpus.Gpu("claimed", "sm_90", 1 << 30),))


def test_copies_larger_than_the_window_and_printing_in_order():
    numbers = np.arange(5_000_003, dtype=np.int32)
    kernels = 'KERNEL k(int *a) { AT(a + 5000002) = -1; printf("kernel "); }'
    body = """void *a = accforge_input(0); long long bytes = accforge_input_bytes(0);
        accforge_argument_pointer(accforge_data_enter(IN, a, bytes, SYNC, "a", HERE)); memset(a, 0, bytes);
        printf("before "); LAUNCH(k, 1, 1); printf("after");
        accforge_data_exit(OUT, a, bytes, SYNC, "a", HERE); accforge_output(a, bytes);"""
    execution = run_host(body, kernels, inputs=[numbers.tobytes()], device="remote-emulator")
    numbers[-1] = -1
    assert np.array_equal(np.frombuffer(execution.outputs[0], np.int32), numbers)
    assert execution.stdout == "before kernel after"


def test_python_device_implements_runtime_protocol(claimed_gpu, monkeypatch):
    monkeypatch.setattr(execute, "PYCUDA_PROCESS", (sys.executable, "-c", PYTHON_DEVICE))
    body = """int a = 7, t[2] = {1, 2};
        ENTER(IN, a); a = 0; PASS(a); accforge_launch("m", "k", 1, 2, 3, 4, 5, 6, 70, SYNC, HERE); EXIT(OUT, a);
        accforge_declare_global(IN, t, 8, "m", "table", "t", HERE); t[1] = 0; UPDATE(OUT, t); SHOW(a); SHOW(t);"""
    execution = run_host(body, device="gpu")
    assert decode_outputs(execution) == [[7], [1, 2]]
    assert execution.stdout == f"m k (1, 2, 3) (4, 5, 6) 70 {(64).to_bytes(8, 'little')}\n"
    assert execution.launches[0].seconds == 0.25


def test_launches_reuse_small_blocks_and_free_large_ones(claimed_gpu, monkeypatch):
    monkeypatch.setattr(execute, "PYCUDA_PROCESS", (sys.executable, "-c", PYTHON_DEVICE))
    body = """static int sum, first[4], large[20000]; void *seen[3][2];
        for (auto &addresses : seen) {
          addresses[0] = ENTER(IN, sum); addresses[1] = accforge_private_copy(first, 16, SYNC, "first", HERE);
          LAUNCH(k, 1, 1); EXIT(OUT, sum);
        }
        ENTER(IN, large); EXIT(0, large); SHOW(seen);"""
    execution = run_host(body, device="gpu")
    assert np.frombuffer(execution.outputs[0], np.int64).tolist() == [64, 68] * 3
    assert [line for line in execution.stdout.splitlines() if "free" in line] == ["free 84"]


def test_only_possibly_modified_data_is_resent(claimed_gpu, monkeypatch):
    printing = PYTHON_DEVICE.replace("data): self.data[", "data): print('sent', data[0], flush=True); self.data[")
    monkeypatch.setattr(execute, "PYCUDA_PROCESS", (sys.executable, "-c", printing))
    body = """int fixed = 1, changing, written = 2, pair[2] = {3, 3}, first[4] = {4};
        for (changing = 5; changing < 7; ++changing) {
          accforge_argument_read_only(ENTER(IN, fixed), 4); accforge_argument_read_only(ENTER(IN, changing), 4);
          accforge_argument_pointer(ENTER(IN, written)); accforge_argument_read_only(ENTER(IN, pair), 4);
          accforge_argument_read_only(accforge_private_copy(first, 16, SYNC, "first", HERE), 0);
          LAUNCH(k, 1, 1); EXIT(0, fixed); EXIT(0, changing); EXIT(0, written); EXIT(0, pair);
        }
        ENTER(IN, fixed); accforge_memset(ENTER(IN, fixed), 9, 1, 1, SYNC, HERE); UPDATE(IN, fixed);"""
    sent = [line.split()[1] for line in run_host(body, device="gpu").stdout.splitlines() if line.startswith("sent")]
    assert "".join(sent) == "15234" + "623" + "91"


def test_free_list_is_released_when_device_is_full():
    body = """void *blocks[200];
        for (void *&block : blocks) block = accforge_allocate(65536, "small", HERE);
        for (void *block : blocks) accforge_free(block, SYNC, HERE);
        int done = accforge_allocate(250 << 20, "large", HERE) != nullptr; SHOW(done);"""
    assert decode_outputs(run_host(body, device="remote-emulator", limits=Limits(memory_bytes=256 << 20))) == [[1]]


@needs_no_gpu
def test_gpu_never_falls_back_and_auto_does():
    kind, text = capture_run_error(run_host, "", device="gpu")
    assert kind == "unsupported"
    assert "no GPU is available" in text
    assert run_host("", device="auto").device == "emulator"


@needs_pycuda
@needs_no_gpu
def test_pycuda_without_a_driver_fails_the_run_cleanly(claimed_gpu):
    assert gpus.query_pycuda_gpus() == ()
    kind, text = capture_run_error(run_kernel, "KERNEL k(int *out) { AT(out) = 1; }", 1, device="gpu")
    assert kind == "runtime"
    assert text.startswith("host.f90:1:7: ")


@needs_pycuda
def test_pycuda_takes_the_parameters_byte_for_byte():
    # In a process of its own, because importing the driver's module loads libcuda.
    script = """if True:
        from pycuda._pvt_struct import pack
        from accforge.device.execution.pycuda_device import as_arguments
        [value] = as_arguments(bytes([0, 1, 0, 0, 0]))
        print(as_arguments(b""), list(pack(f"{value.itemsize}s", bytes(memoryview(value)))))"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == "[] [0, 1, 0, 0, 0]\n"


def test_pycuda_copy_is_complete_on_return():
    # Without a GPU no context exists, so the driver is mocked. It stages a copy until the next synchronization.
    script = """if True:
        import sys
        from unittest.mock import MagicMock
        driver, staged, memory = MagicMock(), {}, {}
        driver.memcpy_htod = lambda address, data: staged.update({address: bytes(data)})
        driver.Device(0).make_context().synchronize = lambda: memory.update(staged)
        sys.modules["pycuda"] = MagicMock(driver=driver)
        from accforge.device.execution.pycuda_device import PycudaDevice
        PycudaDevice({}, 1024).copy_to_device(256, memoryview(b"data"))
        print(memory)"""
    stdout = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert stdout == "{256: b'data'}\n"


def test_truncated_record_is_dropped():
    whole, last = encode_record([b"a", b"", b"bc"]), encode_record([b"tail"])
    for length in range(len(last)):
        assert list(decode_records(whole + last[:length])) == [[b"a", b"", b"bc"]]
