"""A real server that needs API keys."""

from contextlib import closing, contextmanager

import httpx

from accforge.store.keys import KeyRepository, parse_key_id
from accforge.store.location import build_sqlite_url
from accforge.store.migrate import open_database
from support.server import Server


class AuthenticatedClient:
    """An HTTP client with an API key and the same request methods as `Server`."""

    submit, job, list_job_ids, fetch = Server.submit, Server.job, Server.list_job_ids, Server.fetch
    events, submit_and_wait_for_step = Server.events, Server.submit_and_wait_for_step

    def __init__(self, url, secret):
        self.secret, self.id = secret, parse_key_id(secret)
        headers = {"Authorization": f"Bearer {secret}"}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)


class AuthenticatedServer(Server):
    def __init__(self, directory, database, *flags, **options):
        self.database, self.keys, self.log, self.key_clients = database, KeyRepository(database), directory / "log", []
        self.keys.create("first")
        with self.log.open("w") as log:
            super().__init__(directory, "--require-keys", *flags, stderr=log, **options)

    def create_client(self, **permissions):
        self.key_clients.append(AuthenticatedClient(self.url, self.keys.create("someone", **permissions)[1]))
        return self.key_clients[-1]

    def stop(self):
        for client in self.key_clients:
            client.http.close()
        super().stop()


@contextmanager
def start_authenticated_server(directory, database_url=None, env=None):
    flags = [f"--database-url={database_url}"] if database_url else [f"--data-dir={directory}"]
    env = {"ACCFORGE_LOG_LEVEL": "debug"} | (env or {})
    with (
        closing(open_database(database_url or build_sqlite_url(directory))) as database,
        AuthenticatedServer(directory, database, *flags, env=env) as server,
    ):
        server.store_flags = flags
        yield server
