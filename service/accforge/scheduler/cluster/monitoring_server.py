"""A node's probes and metrics. A node has no API, so they get a small HTTP server of their own."""

import asyncio
import logging
import socket
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ThreadingTCPServer

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from accforge.config.settings import Settings

ReadinessCheck = Callable[[], Coroutine[None, None, str | None]]
PROBE_TIMEOUT_SECONDS = 2

logger = logging.getLogger(__name__)


class MonitorError(Exception):
    """The monitor cannot listen. The message is for the operator."""


class _MonitorServer(ThreadingTCPServer):
    allow_reuse_address = HTTPServer.allow_reuse_address
    daemon_threads = True

    def __init__(self, host: str, port: int, readiness_check: ReadinessCheck) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._readiness_check = readiness_check
        self._loop = asyncio.get_running_loop()
        super().__init__((host, port), _Handler)

    def get_unready_reason(self) -> str | None:
        """Asked on the node's own loop, so that a loop that is stuck fails the probe."""
        future = asyncio.run_coroutine_threadsafe(self._readiness_check(), self._loop)
        try:
            return future.result(PROBE_TIMEOUT_SECONDS)
        except TimeoutError:
            future.cancel()
            return f"the node or its store did not answer in {PROBE_TIMEOUT_SECONDS} s"
        except Exception:
            logger.exception("the readiness check failed")
            return "the readiness check failed; the log has the details"


class _Handler(BaseHTTPRequestHandler):
    server: _MonitorServer
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        match self.path.partition("?")[0]:
            case "/metrics":
                self._send_reply(200, generate_latest(), CONTENT_TYPE_PLAIN_0_0_4)
            case "/readyz" if reason := self.server.get_unready_reason():
                self._send_reply(503, f"{reason}\n".encode())
            case "/readyz" | "/healthz":
                self._send_reply(200, b"ok\n")
            case _:
                self._send_reply(404, b"a node has /healthz, /readyz and /metrics\n")

    def log_message(self, format: str, *args: object) -> None:
        """Probes would fill the log."""

    def _send_reply(self, status: int, body: bytes, media_type: str = "text/plain; charset=utf-8") -> None:
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@asynccontextmanager
async def serve_monitor(settings: Settings, readiness_check: ReadinessCheck) -> AsyncIterator[int | None]:
    """Yields the port, or None if the settings ask for no monitor. Raises MonitorError."""
    host, port = settings.monitor_host, settings.monitor_port
    if port is None:
        yield None
        return
    try:
        monitor = _MonitorServer(host, port, readiness_check)
    except OSError as error:
        raise MonitorError(f"cannot listen on {host}:{port} for probes: {error.strerror}") from error
    with monitor:
        threading.Thread(target=monitor.serve_forever, name="monitor", daemon=True).start()
        port = monitor.server_address[1]
        logger.info("monitor listening", extra={"host": host, "port": port})
        try:
            yield port
        finally:
            await asyncio.to_thread(monitor.shutdown)
