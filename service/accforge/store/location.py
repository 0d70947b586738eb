"""The default location of the store: a SQLite file in the data directory."""

from pathlib import Path

from sqlalchemy import URL

from accforge.store.database import StoreError


def build_sqlite_url(data_dir: Path) -> str:
    """Raises StoreError."""
    try:
        return URL.create("sqlite", database=str(data_dir.resolve() / "accforge.db")).render_as_string()
    except UnicodeEncodeError:
        raise StoreError(f"the path {bytes(data_dir.resolve())!r} is not UTF-8; choose another --data-dir") from None


def create_data_directory(data_dir: Path) -> str:
    """Returns the URL of the store in it. Raises StoreError."""
    url = build_sqlite_url(data_dir)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"cannot use {data_dir} for data: {error.strerror}") from error
    return url
