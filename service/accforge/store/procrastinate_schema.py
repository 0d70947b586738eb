"""Apply Procrastinate's SQL migrations from an Alembic revision.

Its `schema.sql` changes with each release and its migrations never do, so a revision names a fixed range of them.
"""

import re
from importlib.util import find_spec
from pathlib import Path

from sqlalchemy import Connection

from accforge.store.database import StoreError

_ADDED_ENUM_VALUE = re.compile(r"^ALTER TYPE (\w+) ADD VALUE ('\w+')[^;]*;", re.MULTILINE)


def apply_procrastinate_migrations(connection: Connection, *, after: str = "", through: str) -> None:
    """`after` and `through` are prefixes of file names, such as `03.04.00_50`. Runs in the caller's transaction."""
    paths = _find_migrations()
    if through not in paths:
        raise StoreError(f"the installed Procrastinate has no migration {through}; reinstall the extra 'postgres'")
    script = "\n;\n".join(path.read_text() for prefix, path in paths.items() if after < prefix <= through)
    # CONCURRENTLY is not allowed in a transaction, and no node works while the schema changes.
    script = _inline_enum_values(script).replace(" INDEX CONCURRENTLY ", " INDEX ")
    connection.exec_driver_sql(script, execution_options={"no_parameters": True})


def _find_migrations() -> dict[str, Path]:
    package = find_spec("procrastinate")
    if package is None or package.origin is None:
        raise StoreError("a PostgreSQL store needs Procrastinate; install the extra 'postgres'")
    paths = sorted((Path(package.origin).parent / "sql" / "migrations").glob("*.sql"))
    return {"_".join(path.name.split("_")[:2]): path for path in paths}


def _inline_enum_values(script: str) -> str:
    """PostgreSQL cannot use a value in the transaction that added it to an enum, so CREATE TYPE lists all values."""
    for enum, value in _ADDED_ENUM_VALUE.findall(script):
        opening = f"CREATE TYPE {enum} AS ENUM ("
        script = script.replace(opening, f"{opening}{value},", 1)
    return _ADDED_ENUM_VALUE.sub("", script)
