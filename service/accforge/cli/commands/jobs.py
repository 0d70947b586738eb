"""`accforge jobs`: a server's history."""

from datetime import datetime
from typing import Annotated, Literal

import typer
from pydantic import ByteSize
from typer import Argument, Option

from accforge.cli.client import DEFAULT_SERVER, Client
from accforge.cli.common import (
    EXIT_FAILURE,
    EXIT_USAGE,
    escape_unprintable,
    exit_on_error,
    exit_with_error,
    parse_labels,
    print_table,
    show_spinner,
)
from accforge.jobs.models import Job, JobSummary, Status
from accforge.jobs.retention import PruneRequest

app = typer.Typer(help="List, show, replay, export and delete the jobs of a server.", no_args_is_help=True)

Server = Annotated[str, Option(envvar="ACCFORGE_SERVER", help="The server's URL.")]
AsJson = Annotated[bool, Option("--json", help="Print the API's JSON.")]
JobId = Annotated[str, Argument(metavar="ID")]


@app.command("list")
def list_jobs(
    status: Annotated[Status | None, Option(help="Jobs with this status.")] = None,
    pass_name: Annotated[str | None, Option("--pass", help="Jobs that ran this pass.")] = None,
    label: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Jobs with this label.")] = None,
    filename: Annotated[str | None, Option(help="Jobs with this file name.")] = None,
    query: Annotated[str | None, Option("--query", "-q", help="Words in the file name or diagnostics.")] = None,
    since: Annotated[datetime | None, Option(help="Created at or after this local time.")] = None,
    until: Annotated[datetime | None, Option(help="Created before this local time.")] = None,
    drafts: Annotated[bool, Option("--drafts", help="List the playground's drafts too.")] = False,
    limit: Annotated[int, Option(help="Jobs on a page.")] = 20,
    cursor: Annotated[str | None, Option(help="Where the last page ended.")] = None,
    server: Server = DEFAULT_SERVER,
    as_json: AsJson = False,
) -> None:
    """List jobs, newest first."""
    with exit_on_error(), Client(server) as client:
        page = client.jobs(
            status=status,
            pass_name=pass_name,
            labels=parse_labels(label),
            filename=filename,
            text=query,
            since=since and since.astimezone(),
            until=until and until.astimezone(),
            drafts=drafts,
            limit=limit,
            cursor=cursor,
        )
    if as_json:
        print(page.model_dump_json(indent=2))
        return
    rows = ((job.id, _format_created_at(job), _format_status(job), job.filename, job.pipeline) for job in page.items)
    print_table([("ID", "CREATED", "STATUS", "FILE", "PIPELINE"), *rows])
    if page.next:
        typer.echo(f"More with --cursor {page.next}", err=True)


@app.command()
def show(job_id: JobId, server: Server = DEFAULT_SERVER, as_json: AsJson = False) -> None:
    """Show a job's steps, kernels and diagnostics."""
    with exit_on_error(), Client(server) as client:
        _print_job(client.job(job_id), as_json)


@app.command()
def replay(job_id: JobId, server: Server = DEFAULT_SERVER, as_json: AsJson = False) -> None:
    """Do a job again, and say whether its output is still the same."""
    with exit_on_error(), Client(server) as client, show_spinner(f"Replaying {job_id}"):
        original, job = client.job(job_id), client.replay(job_id)
    _print_job(job, as_json)
    if not as_json:
        print(f"\nThe output {'equals' if job.output == original.output else 'differs from'} that of {job_id}.")
    if job.status != "succeeded":
        raise typer.Exit(EXIT_FAILURE)


@app.command()
def export(
    job_id: JobId,
    kind: Annotated[Literal["curl", "filecheck", "reproducer"], Argument(help="The form to print.")],
    server: Server = DEFAULT_SERVER,
) -> None:
    """Print a job as a curl command, a FileCheck test, or a reproducer of its failed pass."""
    with exit_on_error(), Client(server) as client:
        print(client.export(job_id, kind), end="")


@app.command()
def keep(job_id: JobId, server: Server = DEFAULT_SERVER) -> None:
    """Make a draft an ordinary job."""
    with exit_on_error(), Client(server) as client:
        client.keep(job_id)


@app.command()
def delete(job_ids: Annotated[list[str], Argument(metavar="ID...")], server: Server = DEFAULT_SERVER) -> None:
    """Delete jobs for good, cancelling those that are unfinished."""
    with exit_on_error(), Client(server) as client:
        for job_id in dict.fromkeys(job_ids):
            client.delete(job_id)
            print(f"Deleted {job_id}.")


@app.command()
def prune(
    older_than: Annotated[str | None, Option(metavar="AGE", help="Delete jobs older than this, as in 30d.")] = None,
    max_size: Annotated[str | None, Option(metavar="SIZE", help="Delete down to this size, as in 10GiB.")] = None,
    server: Server = DEFAULT_SERVER,
    as_json: AsJson = False,
) -> None:
    """Delete finished jobs for good, oldest first."""
    if older_than is None and max_size is None:
        exit_with_error("give --older-than, --max-size or both", EXIT_USAGE)
    with exit_on_error(), Client(server) as client, show_spinner("Pruning"):
        pruned = client.prune(PruneRequest.model_validate({"older_than": older_than, "max_size": max_size}))
    if as_json:
        print(pruned.model_dump_json(indent=2))
    else:
        count = f"{pruned.deleted} job{'s' * (pruned.deleted != 1)}"
        print(f"Deleted {count}; {ByteSize(pruned.size).human_readable()} of history is left.")


def _print_job(job: Job, as_json: bool) -> None:
    if as_json:
        print(job.model_dump_json(indent=2))
        return
    labels = " ".join(f"{key}={value}" for key, value in job.labels.items())
    fields = {"id": job.id, "status": _format_status(job), "created": _format_created_at(job), "version": job.version}
    print_table((fields | {"file": job.filename, "pipeline": job.pipeline, "labels": labels}).items())
    if job.steps:
        print()
        print_table(
            (str(index), step.pass_name, "changed" if step.changed else "", f"{step.seconds * 1000:.1f} ms")
            for index, step in enumerate(job.steps)
        )
    for section in (job.kernels, job.diagnostics):
        if section:
            print("", *(escape_unprintable(str(item)) for item in section), sep="\n")


def _format_created_at(job: JobSummary) -> str:
    return f"{job.created_at.astimezone():%Y-%m-%d %H:%M:%S}"


def _format_status(job: JobSummary) -> str:
    details = list(filter(None, [job.failure, "cached" * job.cached, "draft" * job.draft]))
    return f"{job.status} ({', '.join(details)})" if details else job.status
