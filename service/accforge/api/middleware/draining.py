"""How the server stops: it goes on answering while its running jobs finish."""

import asyncio
import signal
import socket
import sys

import uvicorn

_POLL_SECONDS = 0.1


class DrainingServer(uvicorn.Server):
    def run(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn raises the signal again once it has stopped. Dying of it would leave the store unclosed.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        super().run(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        draining = asyncio.create_task(self.lifespan.state["queue"].drain())
        while not draining.done():
            await asyncio.wait([draining], timeout=_POLL_SECONDS)
            if self.force_exit:  # A second Ctrl-C ends the wait, but not the orderly stop.
                self.force_exit = False
                draining.cancel()
        await super().shutdown(sockets)
