"""`accforge migrate`."""

from typing import Annotated

from typer import Option

from accforge.cli.commands.store_options import DatabaseUrl, DataDir, load_settings
from accforge.cli.common import exit_with_error
lazy from accforge.store.database import StoreError
lazy from accforge.store.location import build_sqlite_url, create_data_directory
lazy from accforge.store.migrate import open_database
lazy from accforge.store.schema_state import read_schema_state
lazy from accforge.store.sqlite_file import lock_store_file


def migrate_store(
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
    check: Annotated[bool, Option("--check", help="Change nothing; fail if the store needs a migration.")] = False,
) -> None:
    """Make the store, or bring it up to this version. Safe to repeat. A store from a newer version is refused."""

    settings = load_settings(data_dir, database_url)
    try:
        url = settings.database_url or (build_sqlite_url if check else create_data_directory)(settings.data_dir)
        if not check:
            lock_store_file(url)
        state = read_schema_state(url)
        store = f"store at {state.location}"
        if state.is_newer:
            exit_with_error(
                f"the {store} was written by a newer accforge (schema {state.current_revision}); upgrade accforge"
            )
        if not check:
            open_database(url).close()
    except StoreError as error:
        exit_with_error(error)
    if state.current_revision == state.head_revision:
        print(f"The {store} is up to date (schema {state.head_revision}).")
    elif check:
        schema = f"schema {state.current_revision}" if state.current_revision else "no schema"
        exit_with_error(f"the {store} has {schema}, and needs {state.head_revision}")
    elif state.current_revision:
        print(f"Upgraded the {store} from schema {state.current_revision} to {state.head_revision}.")
    else:
        print(f"Made the {store} (schema {state.head_revision}).")
