"""Find the user account at the other end of a loopback TCP connection. SO_PEERCRED works only on Unix sockets."""

import asyncio
import os
import socket
import struct
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

IS_SERVER_USER = "is_server_user"

# See sock_diag(7): nlmsghdr, then inet_diag_req_v2 or inet_diag_msg. Ports and addresses are big-endian.
_REQUEST = struct.Struct("=IHH8x BB2xI 2s2s16s16sIq")
_REPLY = struct.Struct("=4xH10x xB2x 48x 12xII")
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_ALL_STATES, _LOOPBACK_INDEX, _NO_COOKIE = 0xFFFFFFFF, 1, -1
_TCP_LISTEN = 10


class Endpoint(NamedTuple):
    address: IPv4Address | IPv6Address
    port: int


class _SocketInfo(NamedTuple):
    state: int
    uid: int
    inode: int


class PeerCheckingProtocol(HttpToolsProtocol):
    """Sets IS_SERVER_USER in each request's state, with one lookup per connection.

    Middleware cannot do this, because uvicorn takes `scope["client"]` from the X-Forwarded-For header.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        uid = None
        if self.client and self.server and self.server[1]:
            uid = find_peer_uid(parse_endpoint(*self.client), parse_endpoint(self.server[0], self.server[1]))
        self.app_state = self.app_state | {IS_SERVER_USER: uid in (0, os.geteuid())}


def parse_endpoint(host: str | bytes, port: int) -> Endpoint:
    address = ip_address(host)
    return Endpoint(getattr(address, "ipv4_mapped", None) or address, port)


def find_peer_uid(client: Endpoint, server: Endpoint) -> int | None:
    """The owner of the client's socket, or None if that is not certain."""
    info: _SocketInfo | None
    try:
        info = _query_sock_diag(client, server)
    except OSError:  # Sandboxes and kernels without the module tcp_diag have only the slower table.
        info = _scan_proc_net(client, server)
    # A closed socket has no inode and reports uid 0. Without a match, sock_diag returns a listener on the same port.
    if info is None or info.inode == 0 or info.state == _TCP_LISTEN or info.uid == _get_unmapped_uid():
        return None
    return info.uid


def _query_sock_diag(client: Endpoint, server: Endpoint) -> _SocketInfo:
    """One lookup in the kernel's hash table, which replies before `send` returns. Raises OSError."""
    family = socket.AF_INET if client.address.version == 4 else socket.AF_INET6
    header = (_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, family, socket.IPPROTO_TCP, _ALL_STATES)
    endpoints = (client.port.to_bytes(2), server.port.to_bytes(2), client.address.packed, server.address.packed)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK, _NETLINK_SOCK_DIAG) as netlink:
        netlink.send(_REQUEST.pack(*header, *endpoints, _LOOPBACK_INDEX, _NO_COOKIE))
        reply = netlink.recv(4096)
    message_type, *fields = _REPLY.unpack_from(reply.ljust(_REPLY.size, b"\0"))
    if message_type != _SOCK_DIAG_BY_FAMILY:
        raise OSError(f"sock_diag replied with message type {message_type}")
    return _SocketInfo(*fields)


def _scan_proc_net(client: Endpoint, server: Endpoint) -> _SocketInfo | None:
    """An IPv6 socket with an IPv4-mapped address is listed in tcp6."""
    port_suffix = f":{client.port:04X}"
    for table in ("tcp", "tcp6"):
        with suppress(OSError), Path("/proc/net", table).open() as lines:
            for line in (line for line in lines if port_suffix in line):
                _, local, remote, state, _, _, _, uid, _, inode, *_ = line.split()
                if (_parse_proc_endpoint(local), _parse_proc_endpoint(remote)) == (client, server):
                    return _SocketInfo(int(state, 16), int(uid), int(inode))
    return None


def _parse_proc_endpoint(text: str) -> Endpoint:
    """The address is a sequence of 32-bit integers in the machine's byte order."""
    address, _, port = text.partition(":")
    packed = b"".join(struct.pack("=I", int(address[start : start + 8], 16)) for start in range(0, len(address), 8))
    return parse_endpoint(packed, int(port, 16))


@cache
def _get_unmapped_uid() -> int | None:
    """In a user namespace, all accounts without a mapping have this one uid."""
    with suppress(FileNotFoundError):  # The kernel has no user namespaces.
        if Path("/proc/self/uid_map").read_text().split() != ["0", "0", "4294967295"]:
            return int(Path("/proc/sys/kernel/overflowuid").read_text())
    return None
