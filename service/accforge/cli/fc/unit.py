"""The job that compiles one file."""

from accforge.fortran.workarounds.module_files import find_module_declare_clauses
from accforge.jobs.request import JobOptions, JobRequest


def build_unit_request(hlfir: str, filename: str, files: dict[str, str]) -> JobRequest:
    """Its output is host IR for flang, with the file's device code embedded."""
    pipeline = "acc-to-host"
    if clauses := find_module_declare_clauses(hlfir):
        linked = ",".join(name for name, clause in clauses.items() if clause == "link")
        declared = ",".join(name for name, clause in clauses.items() if clause != "link")
        pipeline = f'acc-import-symbols{{device-type=nvidia declared="{declared}" links="{linked}"}},{pipeline}'
    options = JobOptions(print_debuginfo=True)
    return JobRequest(source=hlfir, filename=filename, files=files, pipeline=pipeline, options=options)
