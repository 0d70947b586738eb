"""`accforge worker`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from accforge.cli.commands import node_flags
from accforge.cli.commands.settings_command import add_settings_options
from accforge.cli.common import EXIT_USAGE, exit_with_error
lazy from accforge.config.settings import Settings
lazy from accforge.scheduler.cluster.monitoring_server import MonitorError
lazy from accforge.scheduler.cluster.service import run_node
lazy from accforge.scheduler.node_description import describe_local_node


@add_settings_options(
    database_url=Annotated[str | None, Option(help="The cluster's PostgreSQL database.")],
    queues=node_flags.Queues,
    workers=node_flags.Workers,
    **node_flags.LIVENESS_OPTIONS,
    drain_seconds=node_flags.DrainSeconds,
    max_attempts=node_flags.MaxAttempts,
    max_nesting=node_flags.MaxNesting,
    **node_flags.JOB_LIMIT_OPTIONS,
    monitor_host=Annotated[str | None, Option(help="The address for probes.", show_default="127.0.0.1")],
    monitor_port=Annotated[int | None, Option(help="Serve probes and metrics here.", show_default="off")],
    **node_flags.LOG_OPTIONS,
)
def run_worker(settings: Settings) -> None:
    """Do jobs as a node of a cluster. Each option is also a variable, such as ACCFORGE_DATABASE_URL."""

    url = settings.database_url
    if url is None or not settings.is_cluster:
        exit_with_error(
            "a node needs --database-url postgresql://...; with SQLite, `accforge serve` has the workers", EXIT_USAGE
        )
    if not settings.workers:
        exit_with_error("a node needs at least one worker", EXIT_USAGE)
    require_procrastinate()

    info = describe_local_node(settings.queues, settings.workers)
    if "cpu" not in info.queues and "pycuda" not in info.compilers:
        exit_with_error("the queue 'gpu' needs PyCUDA and nvcc; `accforge doctor` says what is missing")
    try:
        run_node(url, settings, info)
    except MonitorError as error:
        exit_with_error(error)


def require_procrastinate() -> None:
    if find_spec("procrastinate") is None:
        exit_with_error("a PostgreSQL store needs Procrastinate; install the extra 'postgres'")
