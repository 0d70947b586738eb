"""docker-compose.yml, as Docker Compose reads it, and its services as processes. No image is built."""

import json
import re
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from accforge.config.settings import Settings
from accforge.store.keys import parse_key_id
from support.compose import ComposeStack, load_services, run_compose_config
from support.jobs import OPENACC_REQUEST, needs_pycuda
from support.metrics import MetricsSnapshot
from support.processes import wait_until
from support.tools import ROOT

PASSWORD = "p@ss:w/rd %40 $HOME#"
DOCKERFILE = (ROOT / "Dockerfile").read_text()
STAGES = {
    name: (parent, instructions)
    for parent, name, instructions in re.findall(r"^FROM (\S+) AS (\w+)\n(.*?)(?=^FROM |\Z)", DOCKERFILE, re.M | re.S)
}


def get_instructions(stage):
    """Includes the instructions of the stages that `stage` extends."""
    parent, instructions = STAGES[stage]
    return (get_instructions(parent) if parent in STAGES else "") + instructions


@pytest.fixture(scope="module")
def services():
    return load_services("--profile=gpu", POSTGRES_PASSWORD=PASSWORD, WORKERS_PER_NODE="1")


@pytest.mark.parametrize("variables", [{}, {"POSTGRES_PASSWORD": ""}])
def test_there_is_no_default_password(variables):
    result = run_compose_config(**variables)
    assert result.returncode != 0
    assert "choose a database password" in result.stderr


def test_only_gpu_profile_requests_gpu(services):
    assert services.keys() - load_services(POSTGRES_PASSWORD=PASSWORD).keys() == {"gpu-worker"}
    [device] = services["gpu-worker"]["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]


def test_only_the_api_is_published_and_on_loopback(services):
    ports = [(name, port["host_ip"], port["target"]) for name in services for port in services[name].get("ports", [])]
    assert ports == [("api", "127.0.0.1", int(services["api"]["environment"]["ACCFORGE_PORT"]))]


def test_each_variable_is_a_setting(services):
    named = {name for service in services.values() for name in service["environment"] if name.startswith("ACCFORGE_")}
    assert named <= {f"ACCFORGE_{name.upper()}" for name in Settings.model_fields}


@pytest.mark.parametrize("name", ["api", "cpu-worker", "gpu-worker"])
def test_service_has_health_check_and_drain_period(services, name):
    assert "/readyz" in services[name]["healthcheck"]["test"][1]
    minutes, seconds = re.fullmatch(r"(?:(\d+)m)?(\d+)s", services[name]["stop_grace_period"]).groups("0")
    assert 60 * int(minutes) + int(seconds) > Settings.model_fields["drain_seconds"].default


def test_each_image_runs_as_non_root(services):
    built = {service["image"]: service["build"]["target"] for service in services.values() if "build" in service}
    assert built.keys() == {service["image"] for name, service in services.items() if name != "postgres"}
    for target in built.values():
        assert re.findall(r"^USER (\S+)", get_instructions(target), re.MULTILINE)[-1] == "10001"


def test_the_base_images_have_the_required_versions():
    python_version = (ROOT / ".python-version").read_text().strip()
    node_version = json.loads((ROOT / "frontend/package.json").read_text())["engines"]["node"].removeprefix(">=")
    assert STAGES["base"][0].startswith(f"python:{python_version}-")
    assert STAGES["node"][0].startswith(f"node:{node_version}-")


def test_the_released_volume_is_mounted_where_the_image_detects_old_data(services):
    [volume] = services["postgres"]["volumes"]
    assert (volume["source"], volume["target"]) == ("database", "/var/lib/postgresql")
    assert "PGDATA" not in services["postgres"]["environment"]  # Another value disables the image's check.


def test_the_documented_postgresql_upgrade_keeps_the_store_and_the_old_files(services, shared_postgres):
    manual = (ROOT / "docs/operators/deployment.md").read_text()
    [dump_script] = re.findall(r"sh -ec '(.*?)' > postgres-15.dump", manual, re.DOTALL)
    [restore_command] = re.findall(r"exec -T postgres (pg_restore .*) < postgres-15.dump", manual)
    with ComposeStack(services, shared_postgres.programs) as stack:
        key_id = parse_key_id(_create_first_key(stack))
        stack.stop("postgres", signal.SIGINT)
        env = stack.env["postgres"] | {"PGHOST": str(stack.directory)}
        data_directory = Path(env["PGDATA"])
        with (data_directory / "postgresql.auto.conf").open("a") as settings:
            settings.write(f"unix_socket_directories = '{stack.directory}'\n")
        options = {"env": env, "cwd": stack.directory, "user": data_directory.owner(), "check": True, "timeout": 120}
        dump = subprocess.run(["sh", "-ec", dump_script], stdout=subprocess.PIPE, **options).stdout
        assert [path.name for path in data_directory.iterdir()] == ["15"]
        assert (data_directory / "15/PG_VERSION").exists()

        data_directory.rename(stack.directory / "old")  # The image initializes another directory.
        stack.up("postgres")
        subprocess.run(restore_command.split(), input=dump, **options)
        assert key_id in stack.run("migrate", "accforge", "keys", "list", "--json").stdout


def test_dockerfile_copy_sources_exist_and_are_not_ignored():
    allowed_paths = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copied = [path for paths in re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.M) for path in paths.split()]
    assert all((ROOT / path).exists() for path in copied)
    assert {path.split("/")[0] for path in copied} == set(allowed_paths)


@needs_pycuda
def test_services_start_run_job_and_report_health(services, shared_postgres):
    with ComposeStack(services, shared_postgres.programs) as stack:
        stack.env["cpu-worker"] |= {"ACCFORGE_HEARTBEAT_SECONDS": "1", "ACCFORGE_STALL_SECONDS": "6"}
        key = _create_first_key(stack)
        stack.up("gpu-worker")
        stack.up("api")
        stack.wait_for_health("gpu-worker")
        stack.wait_for_health("api", failure_text="no node serves the cpu queue")
        assert stack.stop("gpu-worker") == 0
        stack.up("cpu-worker")
        stack.wait_for_health("cpu-worker")
        stack.wait_for_health("api")

        job_id = _run_job(stack, key)

        stack.stop("postgres", signal.SIGINT)
        stack.wait_for_health("api", failure_text="the store does not answer")
        stack.wait_for_health("cpu-worker", failure_text="does not reach the store")
        stack.up("postgres")
        for name in ("api", "cpu-worker"):
            stack.wait_for_health(name)

        assert stack.stop("cpu-worker") == 0
        stack.wait_for_health("api", failure_text="no node serves the cpu queue")
        stack.stop("api")
        logs = stack.log("api") + stack.log("cpu-worker")
    events = [json.loads(line) for line in logs.splitlines() if not line.startswith("accforge ")]
    job_messages = [event["message"] for event in events if event.get("job_id") == job_id]
    assert job_messages == ["job accepted", "job started", "job finished"]
    assert not [secret for secret in (PASSWORD, key, "func.func") if secret in logs]


def _create_first_key(stack):
    """Run the command given in the comment of docker-compose.yml."""
    [command] = re.findall(r"docker compose run --rm (.+)", (ROOT / "docker-compose.yml").read_text())
    name, *arguments = command.split()
    stack.up(name)
    assert stack.processes[name].wait(120) == 0, stack.log(name)
    result = stack.run(name, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def _run_job(stack, key):
    with httpx.Client(base_url=f"http://127.0.0.1:{stack.env['api']['ACCFORGE_PORT']}", trust_env=False) as http:
        assert http.post("/v1/jobs", json=OPENACC_REQUEST).status_code == 401
        http.headers["Authorization"] = f"Bearer {key}"
        job = http.post("/v1/jobs?wait=100", json=OPENACC_REQUEST, timeout=120).json()
        assert http.get(job["kernels"][0]["artifacts"]["cubin"]).content.startswith(b"\x7fELF")
        assert MetricsSnapshot(http.get("/metrics"))("jobs_accepted_total") == 1
    monitor = f"http://127.0.0.1:{stack.env['cpu-worker']['ACCFORGE_MONITOR_PORT']}/metrics"
    wait_until(
        lambda: MetricsSnapshot(httpx.get(monitor, trust_env=False))("jobs_finished_total", outcome="succeeded") == 1
    )
    return job["id"]
