"""The flags of the commands that go to a store directly, without a server."""

from pathlib import Path
from typing import Annotated

from typer import Option

from accforge.cli.commands.settings_command import build_settings
lazy from accforge.config.settings import Settings

DataDir = Annotated[Path | None, Option(help="The data directory.", show_default="~/.local/share/accforge")]
DatabaseUrl = Annotated[str | None, Option(help="Use this database, not SQLite in --data-dir.")]


def load_settings(data_dir: Path | None, database_url: str | None) -> Settings:
    return build_settings({"data_dir": data_dir, "database_url": database_url})
