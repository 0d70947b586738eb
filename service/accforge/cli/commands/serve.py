"""`accforge serve`."""

from typing import Annotated

from typer import Option

from accforge.cli.commands import node_flags, store_options
from accforge.cli.commands.settings_command import add_settings_options
from accforge.cli.commands.worker import require_procrastinate
lazy from accforge.api import server
lazy from accforge.config.settings import Settings


@add_settings_options(
    host=Annotated[str | None, Option(help="The address to listen on.", show_default="127.0.0.1")],
    port=Annotated[int | None, Option(help="The port; 0 takes a free one.", show_default="8000")],
    data_dir=store_options.DataDir,
    database_url=store_options.DatabaseUrl,
    workers=node_flags.Workers,
    require_keys=Annotated[bool | None, Option(help="Need API keys on loopback too.", show_default="no")],
    allowed_hosts=Annotated[str | None, Option(help="Without keys: more Host names, as in a.org,b.org.")],
    allowed_origins=Annotated[str | None, Option(help="Without keys: more origins, as in https://a.org.")],
    rate_limit=Annotated[int | None, Option(help="A key's requests a minute; 0: any.", show_default="12000")],
    max_body=Annotated[str | None, Option(help="The largest request body.", show_default="16MiB")],
    max_nesting=node_flags.MaxNesting,
    max_waiting=Annotated[int | None, Option(help="The most jobs that may wait.", show_default="10000")],
    max_attempts=node_flags.MaxAttempts,
    drain_seconds=node_flags.DrainSeconds,
    **node_flags.JOB_LIMIT_OPTIONS,
    draft_age=Annotated[str | None, Option(help="Delete drafts older than this.", show_default="1d")],
    max_drafts=Annotated[int | None, Option(help="The most drafts to keep.", show_default="1000")],
    prune_age=Annotated[str | None, Option(help="Delete jobs older than this, as in 30d.", show_default="off")],
    prune_size=Annotated[str | None, Option(help="Delete the oldest jobs over this size.", show_default="off")],
    prune_seconds=Annotated[float | None, Option(help="The time between prunings.", show_default="60")],
    queues=node_flags.Queues,
    **node_flags.LIVENESS_OPTIONS,
    **node_flags.LOG_OPTIONS,
)
def serve_api(settings: Settings) -> None:
    """Serve the HTTP API, with workers on this machine. Each option is also a variable, such as ACCFORGE_PORT."""

    if settings.is_cluster:
        require_procrastinate()
    server.run_server(settings)
