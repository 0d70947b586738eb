"""The list of checks, and their report."""

from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass

from pydantic import BaseModel

from accforge.cli.commands.doctor import tools
from accforge.cli.commands.doctor.finding import Finding, Status
from accforge.cli.commands.doctor.store import check_store
from accforge.config.settings import Settings


@dataclass(frozen=True)
class Check:
    name: str
    needed_for: str
    probe: Callable[[], Finding]
    required: bool = False


class CheckResult(BaseModel):
    name: str
    needed_for: str
    required: bool
    status: Status
    detail: str
    fix: str | None

    @property
    def is_failure(self) -> bool:
        return self.required and self.status != "ok"


class Report(BaseModel):
    ok: bool
    checks: list[CheckResult]


def build_checks(settings: Settings) -> list[Check]:
    on_postgresql = (settings.database_url or "").startswith("postgresql")
    return [
        Check("system", "everything", tools.check_system, required=True),
        Check("xdsl", "passes", tools.check_xdsl, required=True),
        Check("nvrtc", "PTX and cubins", tools.check_nvrtc, required=True),
        Check("store", "the server", lambda: check_store(settings), required=True),
        Check("postgresql-driver", "a cluster", tools.check_postgresql_driver, required=on_postgresql),
        Check("playground", "the page", tools.check_playground),
        Check("c++", "runs", tools.check_cxx),
        Check("binutils", "runs", tools.check_binutils),
        Check("seccomp", "confined runs", tools.check_seccomp),
        Check("flang", "Fortran files", tools.check_flang),
        Check("nvcc", "the compiler 'pycuda'", tools.check_nvcc),
        Check("pycuda", "the compiler 'pycuda' and runs on a GPU", tools.check_pycuda),
        Check("gpu", "runs on a GPU", tools.check_gpu),
    ]


def run_checks(checks: list[Check], also_required: Collection[str]) -> Report:
    def run_check(check: Check) -> CheckResult:
        required = check.required or check.name in also_required
        return CheckResult(name=check.name, needed_for=check.needed_for, required=required, **asdict(check.probe()))

    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(run_check, checks))
    return Report(ok=not any(result.is_failure for result in results), checks=results)


def format_report(report: Report) -> str:
    width = max(len(result.name) for result in report.checks)
    lines = []
    for result in report.checks:
        lines.append(f"{result.status:8} {result.name:{width}}  {result.detail}")
        if result.fix:
            lines.append(f"{'':8} {'':{width}}  For {result.needed_for}: {result.fix}.")
    failing = ", ".join(result.name for result in report.checks if result.is_failure)
    return "\n".join(
        [*lines, "", f"Required, but not in order: {failing}" if failing else "All that is required works."]
    )
