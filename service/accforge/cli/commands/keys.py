"""`accforge keys`: the API keys of a store, whether or not a server is using it."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option
lazy from sqlalchemy.exc import DBAPIError

from accforge.cli.commands.store_options import DatabaseUrl, DataDir, load_settings
from accforge.cli.common import EXIT_USAGE, exit_on_error, exit_with_error, print_table
lazy from accforge.store.database import StoreError
lazy from accforge.store.keys import KEY_CACHE_TTL_SECONDS, ApiKey, KeyRepository, UnusableKeyError, parse_key_id
lazy from accforge.store.location import create_data_directory
lazy from accforge.store.migrate import open_database

app = typer.Typer(help="Create, list and revoke API keys, directly in a server's store.", no_args_is_help=True)

KeyId = Annotated[str, Argument(metavar="ID", help="As `accforge keys list` shows it.")]

_MAX_NAME_LENGTH = 100


@app.command()
def create(
    name: Annotated[str, Argument(help="Who or what the key is for.")],
    run: Annotated[bool, Option("--run", help="May run code, not only compile it.")] = False,
    monitor: Annotated[bool, Option("--monitor", help="May read /metrics.")] = False,
    rate_limit: Annotated[
        int | None, Option(min=0, max=10**9, help="Requests a minute; 0 for any number.", show_default="the server's")
    ] = None,
    share_with: Annotated[str | None, Option(metavar="ID", help="Have the same jobs as this key.")] = None,
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Make a key and print it. It is never shown again."""
    if not (name.strip() and name.isprintable() and len(name) <= _MAX_NAME_LENGTH):
        exit_with_error(f"a key's name is 1 to {_MAX_NAME_LENGTH} printable characters", EXIT_USAGE)
    with _open_key_repository(data_dir, database_url, may_create_store=True) as keys:
        key, secret = keys.create(name, may_run=run, may_monitor=monitor, rate_limit=rate_limit, share_with=share_with)
        print(secret, flush=True)
        typer.echo(f"Made the key {key.id} for {name}. Keep it now: the store holds only its hash.", err=True)
        if ownerless := keys.count_ownerless_jobs():
            hint = f"`accforge keys adopt {key.id}` gives them to this one"
            typer.echo(f"Jobs that were made without a key, and that no key sees: {ownerless}. {hint}.", err=True)


@app.command("list")
def list_keys(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the keys, oldest first."""
    with _open_key_repository(data_dir, database_url) as keys:
        if as_json:
            items = [
                {name: value for name, value in asdict(key).items() if name != "secret_hash"} for key in keys.list_all()
            ]
            print(json.dumps({"items": items}, indent=2, default=lambda timestamp: timestamp.isoformat()))
        else:
            print_table(
                [("ID", "NAME", "RIGHTS", "RATE", "JOBS OF", "CREATED", "REVOKED"), *map(_format_row, keys.list_all())]
            )


@app.command()
def revoke(key_id: KeyId, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """End a key. Once this returns, no server admits it. Its jobs stay."""

    with _open_key_repository(data_dir, database_url) as keys:
        key = keys.revoke(parse_key_id(key_id) or key_id)  # Whoever finds a leaked key has the key, not its id.
    time.sleep(KEY_CACHE_TTL_SECONDS)
    print(f"The key {key.id} for {key.name} {'was revoked already' if key.revoked_at else 'is revoked'}.")


@app.command()
def adopt(key_id: KeyId, data_dir: DataDir = None, database_url: DatabaseUrl = None) -> None:
    """Give a key all jobs that were made without one, such as those from before the server needed keys."""
    with _open_key_repository(data_dir, database_url) as keys:
        count = keys.assign_ownerless_jobs(key_id)
    print(f"Gave {count} job{'s' * (count != 1)} to the key {key_id}.")


def _format_row(key: ApiKey) -> tuple[str, ...]:
    rights = ",".join(filter(None, ["compile", "run" * key.may_run, "monitor" * key.may_monitor]))
    rate = {None: "server's", 0: "any"}.get(key.rate_limit, f"{key.rate_limit}/min")
    times = (
        f"{timestamp.astimezone():%Y-%m-%d %H:%M}" if timestamp else ""
        for timestamp in (key.created_at, key.revoked_at)
    )
    return (key.id, key.name, rights, rate, key.owner, *times)


@contextmanager
def _open_key_repository(
    data_dir: Path | None, database_url: str | None, *, may_create_store: bool = False
) -> Iterator[KeyRepository]:

    settings = load_settings(data_dir, database_url)
    with exit_on_error():
        if not (settings.database_url or may_create_store or any(settings.data_dir.glob("*.db"))):
            exit_with_error(
                f"there is no store in {settings.data_dir}; name the server's with --data-dir or --database-url"
            )
        try:
            with closing(open_database(settings.database_url or create_data_directory(settings.data_dir))) as database:
                yield KeyRepository(database)
        except (StoreError, UnusableKeyError) as error:
            exit_with_error(error)
        except DBAPIError as error:
            exit_with_error(f"the store failed: {error.orig}")
