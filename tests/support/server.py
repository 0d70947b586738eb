"""A real `accforge serve` on a free loopback port, and a real `accforge worker`."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx

from support.processes import is_running, kill_tree, list_children, wait_until

__all__ = ["ACCFORGE", "Node", "Server", "is_running", "list_children", "wait_until"]

ACCFORGE = Path(sys.executable).with_name("accforge")


class Service:
    """A process that prints one line when it is ready. If a flag is repeated, the last value applies."""

    def __init__(self, *arguments, command=ACCFORGE, env=None, cwd=None, stderr=None):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ACCFORGE_")}
        self.process = subprocess.Popen(
            [command, *arguments],
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            env=inherited | {"ACCFORGE_DRAIN_SECONDS": "0"} | (env or {}),
            cwd=cwd,
        )
        self.ready_line = self.process.stdout.readline()
        assert self.ready_line, f"`accforge {arguments[0]}` ended with status {self.process.wait()}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, signal_number=signal.SIGTERM):
        """Signals only the main process."""
        self.process.send_signal(signal_number)
        try:
            self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        """Kills the workers too."""
        kill_tree(self.process)
        self.process.stdout.close()

    def workers(self):
        """The workers are the children of the fork server."""
        return [worker for fork_server in list_children(self.process.pid) for worker in list_children(fork_server)]


class Node(Service):
    def __init__(self, database_url, *flags, **options):
        super().__init__("worker", f"--database-url={database_url}", "--workers=1", *flags, **options)


class Server(Service):
    def __init__(self, data_dir, *flags, **options):
        super().__init__("serve", "--port=0", "--workers=1", f"--data-dir={data_dir}", *flags, **options)
        self.data_dir = data_dir
        self.url = re.search(r"http://\S+", self.ready_line)[0]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def stop(self, signal_number=signal.SIGTERM):
        self.http.close()
        super().stop(signal_number)

    def submit(self, wait=100, **request):
        reply = self.http.post("/v1/jobs", params={"wait": wait}, json=request)
        assert reply.status_code == (201 if reply.json().get("finished_at") else 202), reply.text
        return reply.json()

    def job(self, job, wait=100):
        return self.http.get(f"/v1/jobs/{job['id']}", params={"wait": wait}).raise_for_status().json()

    def list_job_ids(self, **query):
        return [item["id"] for item in self.http.get("/v1/jobs", params=query).raise_for_status().json()["items"]]

    def fetch(self, path):
        return self.http.get(path).raise_for_status().content

    def events(self, job):
        with self.http.stream("GET", f"/v1/jobs/{job['id']}/events") as reply:
            for line in reply.raise_for_status().iter_lines():
                if line.startswith("event: "):
                    name = line.removeprefix("event: ")
                elif line.startswith("data: "):
                    yield name, json.loads(line.removeprefix("data: "))

    def submit_and_wait_for_step(self, request):
        """Returns once a worker has finished the first step of the job."""
        job = self.submit(wait=0, **request)
        assert any(name == "step" for name, _ in self.events(job)), self.job(job)
        return job
