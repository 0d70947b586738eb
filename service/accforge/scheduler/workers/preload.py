"""Imported once by the process that workers are forked from, so that a new worker starts with everything loaded."""

import gc
import json
import pkgutil
from contextlib import suppress
from importlib import import_module

from accforge.device.build.toolchain import get_runner_path
from accforge.executor.function_cache.cached_job import execute_job_incrementally as execute_job_incrementally
from accforge.executor.toolchain_id import describe_toolchain
from accforge.ir import dialects
from accforge.ir.diagnostics import CompileError
from accforge.jobs.models import PassInfo
from accforge.passes.manager.registry import describe_passes


def build_runner() -> None:
    """Build the runner ahead of the first run on this machine. If this fails, that run reports the error."""
    with suppress(CompileError, OSError):
        get_runner_path()


for _module in pkgutil.walk_packages(dialects.__path__, f"{dialects.__name__}."):
    import_module(_module.name)

PASSES = [PassInfo.model_validate(pass_info, from_attributes=True) for pass_info in describe_passes()]
TOOLCHAIN = describe_toolchain()

gc.freeze()

if __name__ == "__main__":  # See `node_description.ask_for_greeting`.
    print(json.dumps([TOOLCHAIN, [pass_info.model_dump() for pass_info in PASSES]]))
