"""A server with one worker, for as long as a benchmark needs it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from accforge.cli.client import Client


class ServerClient(Client):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url


@contextmanager
def start_server(store: Path | str, log: IO[str] | None = None) -> Iterator[ServerClient]:
    """`store` is a directory for SQLite, or a database URL."""
    database = f"sqlite:///{store}/jobs.db" if isinstance(store, Path) else store
    command = [str(Path(sys.executable).with_name("accforge")), "serve", "--host=127.0.0.1", "--port=0", "--workers=1"]
    with subprocess.Popen([*command, f"--database-url={database}"], stdout=subprocess.PIPE, stderr=log) as server:
        try:
            url = server.stdout and re.search(r"http://\S+", server.stdout.readline().decode())
            if not url:
                sys.exit("the server did not start")
            with ServerClient(url[0]) as client:
                yield client
        finally:
            server.terminate()
