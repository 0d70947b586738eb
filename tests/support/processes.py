"""Watching and killing processes that a test has started."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

_STATE, _PARENT, _USER_TICKS = 0, 1, 11


def list_children(pid):
    return [int(entry.name) for entry in Path("/proc").glob("[0-9]*") if _get_parent_pid(entry.name) == pid]


def is_running(pid):
    return _get_parent_pid(pid) is not None


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def suspend_tree(pid):
    """Suspend a process and its descendants, and return their pids.

    Parents stop first, so none forks or reaps meanwhile.
    """
    try:
        os.kill(pid, signal.SIGSTOP)
    except ProcessLookupError:
        return []
    return [pid, *(descendant for child in list_children(pid) for descendant in suspend_tree(child))]


def signal_processes(pids, signal_number):
    for pid in reversed(pids):
        with suppress(ProcessLookupError):
            os.kill(pid, signal_number)


def kill_tree(process):
    """Kill a Popen and all its descendants at once, to simulate a power failure."""
    if process.poll() is None:
        pids = suspend_tree(process.pid)
        signal_processes(pids, signal.SIGKILL)
        process.wait()
        wait_until(lambda: not any(map(is_running, pids)))


def is_idle(pid):
    """Whether a process has done some work, and now waits for neither a core nor a child."""
    before = _read_process_stat(pid)
    time.sleep(0.1)
    after = _read_process_stat(pid)
    if not (before and after) or list_children(pid):
        return False
    return before[_STATE] == after[_STATE] == "S" and before[_USER_TICKS] == after[_USER_TICKS] != "0"


def get_cpu_ticks(pid):
    return int(_read_process_stat(pid)[_USER_TICKS])


def _get_parent_pid(pid):
    status = _read_process_stat(pid)
    return status and int(status[_PARENT])


def _read_process_stat(pid):
    """Return the fields of /proc/PID/stat, or None if the process has exited."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[_STATE] == "Z" else fields
