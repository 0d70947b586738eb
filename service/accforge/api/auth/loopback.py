"""Protect a server without keys from cross-origin requests and DNS rebinding by a browser on this machine."""

import ipaddress
import re

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from accforge.config.settings import Settings

_AUTHORITY = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::[0-9]*)?")


def is_loopback(host: str) -> bool:
    """No name but `localhost` counts, because what a name resolves to can change."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def requires_keys(settings: Settings) -> bool:
    """Never depends on what the store holds, so that revoking the last key opens nothing."""
    return settings.require_keys or not is_loopback(settings.host)


def check_host_and_origin(headers: Headers, settings: Settings) -> None:
    """An unknown `Host` indicates DNS rebinding, and an unknown `Origin` a cross-origin request."""
    hosts = [host.lower() for host in headers.getlist("host")]
    for host in hosts:
        name = _parse_hostname(host)
        if not is_loopback(name) and name not in settings.allowed_hosts:
            raise HTTPException(403, f"the Host {host!r} is foreign; if it is a proxy's, see --allowed-hosts")
    same_origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    for origin in headers.getlist("origin"):
        if origin.lower() not in (*same_origins, *settings.allowed_origins):
            raise HTTPException(403, f"the Origin {origin!r} is foreign; if you trust it, see --allowed-origins")


def _parse_hostname(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority)
    return match["address"] or match["name"] if match else ""
