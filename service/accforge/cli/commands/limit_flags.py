"""The flags for limits on sizes, which `serve` and `worker` share."""

from typing import Annotated

from typer import Option

MaxParts = Annotated[int | None, Option(help="The most parts of a split input.", show_default="10000")]
MaxSteps = Annotated[int | None, Option(help="The most passes, times parts.", show_default="50000")]
MaxDiagnostics = Annotated[int | None, Option(help="The most diagnostics of a job.", show_default="50000")]
MaxExpansion = Annotated[str | None, Option(help="What aliases and splats may stand for.", show_default="256MiB")]
MaxOutput = Annotated[str | None, Option(help="The largest printed IR.", show_default="128MiB")]
MaxStored = Annotated[str | None, Option(help="The IR of all of a job's steps.", show_default="1GiB")]
RunStdout = Annotated[str | None, Option(help="What a run may print.", show_default="1MiB")]
RunResults = Annotated[str | None, Option(help="The values that a run may return.", show_default="256MiB")]
