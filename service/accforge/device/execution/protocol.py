"""The device side of the protocol in native/remote/remote.h.

A request is three u64: the operation, an address or a size, and how many bytes of the shared buffer belong to it.
A reply is two u64. There is no reply for an error: the device reports it and exits.
"""

import mmap
import struct
from dataclasses import dataclass
from enum import IntEnum
from typing import BinaryIO, Protocol

_REQUEST = struct.Struct("<3Q")
_REPLY = struct.Struct("<2Q")
_LAUNCH_SIZES = struct.Struct("<7q")


class Operation(IntEnum):
    ALLOCATE = 0
    FREE = 1
    COPY_TO_DEVICE = 2
    COPY_TO_HOST = 3
    LAUNCH = 4
    SYNCHRONIZE = 5
    GLOBAL = 6


@dataclass(frozen=True)
class LaunchRequest:
    module: str
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    parameters: bytes


class DeviceError(Exception):
    """A request that the device failed to execute."""


class Device(Protocol):
    """As in native/common/device.h."""

    def allocate(self, size: int) -> int: ...
    def free(self, address: int) -> None: ...
    def copy_to_device(self, address: int, data: memoryview) -> None: ...
    def copy_to_host(self, data: memoryview, address: int) -> None: ...
    def launch(self, request: LaunchRequest) -> float: ...
    def synchronize(self) -> None: ...
    def find_global(self, module: str, symbol: str) -> tuple[int, int]: ...


def serve_requests(device: Device, incoming: BinaryIO, outgoing: BinaryIO, shared_buffer: mmap.mmap) -> None:
    """Handle requests until the host closes its pipe. The host runs untrusted code, so each request is validated."""
    while len(request := incoming.read(_REQUEST.size)) == _REQUEST.size:
        operation, value, size = _REQUEST.unpack(request)
        if size > len(shared_buffer):
            raise _create_malformed_error()
        outgoing.write(_REPLY.pack(*_handle_request(device, operation, value, memoryview(shared_buffer)[:size])))
        outgoing.flush()


def _handle_request(device: Device, operation: int, value: int, data: memoryview) -> tuple[int, int]:
    match operation:
        case Operation.ALLOCATE:
            return device.allocate(value), 0
        case Operation.FREE:
            device.free(value)
        case Operation.COPY_TO_DEVICE:
            device.copy_to_device(value, data)
        case Operation.COPY_TO_HOST:
            device.copy_to_host(data, value)
        case Operation.LAUNCH:
            module, kernel, parameters = _split_two_names(bytes(data[_LAUNCH_SIZES.size :]))
            sizes = _LAUNCH_SIZES.unpack_from(data)
            return round(
                1e9 * device.launch(LaunchRequest(module, kernel, sizes[:3], sizes[3:6], sizes[6], parameters))
            ), 0
        case Operation.SYNCHRONIZE:
            device.synchronize()
        case Operation.GLOBAL:
            module, symbol, _ = _split_two_names(bytes(data))
            return device.find_global(module, symbol)
        case _:
            raise _create_malformed_error()
    return 0, 0


def _split_two_names(data: bytes) -> tuple[str, str, bytes]:
    if data.count(0) < 2:
        raise _create_malformed_error()
    first, second, payload = data.split(b"\0", 2)
    return first.decode(errors="replace"), second.decode(errors="replace"), payload


def _create_malformed_error() -> DeviceError:
    return DeviceError("the program sent a malformed request to the device")
