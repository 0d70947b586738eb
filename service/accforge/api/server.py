"""Open the store, bind the port and serve until told to stop."""

import gc
import logging
import os
import shlex
import socket
from contextlib import closing

import uvicorn

from accforge.api.auth.loopback import requires_keys
from accforge.api.auth.peer_account import PeerCheckingProtocol
from accforge.api.main import create_app
from accforge.api.middleware.draining import DrainingServer
from accforge.config import logging_setup
from accforge.config.settings import Settings
from accforge.executor.function_cache.cache import get_shared_function_cache
from accforge.history.job_history import History
from accforge.store.database import StoreError
from accforge.store.keys import KeyRepository
from accforge.store.location import create_data_directory
from accforge.store.migrate import open_database
from accforge.store.sqlite_file import lock_store_file

logger = logging.getLogger(__name__)


class _Server(DrainingServer):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if not self.started:
            return
        gc.freeze()
        host, port, *_ = self.servers[0].sockets[0].getsockname()
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        print(f"accforge is serving on {url} (API documentation: {url}/docs)", flush=True)


def run_server(settings: Settings) -> None:
    """Raises StoreError."""
    logging_setup.configure_logging(settings.log_format, settings.log_level)
    os.environ["PYTHONSAFEPATH"] = "1"  # Or the workers would import from the working directory first.
    url = settings.database_url or create_data_directory(settings.data_dir)
    lock_store_file(url)
    with closing(open_database(url)) as database:
        if requires_keys(settings):
            _check_keys(KeyRepository(database), settings)
        config = uvicorn.Config(
            create_app(
                settings, History(database, on_deleted=get_shared_function_cache(settings.function_cache).evict_jobs)
            ),
            host=settings.host,
            port=settings.port,
            lifespan="on",
            http="httptools" if requires_keys(settings) else PeerCheckingProtocol,
            ws="none",
            log_config=None,
            log_level="warning",
            access_log=False,
            # Longer than clients and proxies keep a connection idle, so that it is not closed as they reuse it.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        _Server(config).run()


def _check_keys(keys: KeyRepository, settings: Settings) -> None:
    if all(key.revoked_at for key in keys.list_all()):
        store = "--database-url URL" if settings.database_url else f"--data-dir {shlex.quote(str(settings.data_dir))}"
        cause = "--require-keys" if settings.require_keys else f"--host {shlex.quote(settings.host)}"
        raise StoreError(
            f"with {cause} every request needs an API key, and the store has none that is valid. "
            f"Make one with `accforge keys create NAME {store}`, or serve on loopback without keys."
        )
    if count := keys.count_ownerless_jobs():
        logger.warning("no key sees the jobs made without one, until `accforge keys adopt ID`", extra={"jobs": count})
