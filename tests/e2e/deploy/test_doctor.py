"""`accforge doctor` and `accforge migrate`."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from typer.testing import CliRunner

from accforge.cli.commands.doctor import tools
from accforge.cli.commands.doctor.store import check_store
from accforge.cli.main import app
from accforge.config.settings import Settings
from accforge.store.database import Database
from accforge.store.location import build_sqlite_url
from accforge.store.migrate import upgrade_schema
from support.postgres import run_query
from support.server import ACCFORGE


def run_accforge(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def snapshot_files(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    if request.param == "postgresql":
        return request.getfixturevalue("database_url")
    return build_sqlite_url(tmp_path)


def migrate_to_revision(url, revision):
    with closing(Database(url)) as database:
        upgrade_schema(database, revision)


def test_missing_tools_get_install_hints_without_side_effects(tmp_path):
    env = {"PATH": str(tmp_path), "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    result = subprocess.run(
        [ACCFORGE, "doctor", "--json", "--require=flang"], env=env, capture_output=True, check=False
    )
    report = json.loads(result.stdout)
    checks = {check["name"]: check for check in report["checks"]}
    assert (result.returncode, report["ok"]) == (1, False)
    assert [name for name, check in checks.items() if check["required"] and check["status"] != "ok"] == ["flang"]
    for name, advice in {"c++": "g++", "binutils": "binutils", "flang": "flang-22", "nvcc": "CUDA 13.0"}.items():
        assert checks[name]["status"] == "missing"
        assert advice in checks[name]["fix"]
    assert checks["nvrtc"]["detail"] == "13.0"
    assert snapshot_files(tmp_path) == {}


def test_missing_optional_tool_is_not_a_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    result = run_accforge("doctor", "--data-dir", tmp_path)
    assert result.exit_code == 0
    assert "no-such-compiler is not on PATH" in result.stdout
    assert "For runs: install g++" in result.stdout


def test_an_unknown_check_is_bad_usage():
    result = run_accforge("doctor", "--require", "fortran")
    assert result.exit_code == 2
    assert "flang" in result.stderr


def test_compiler_check_compiles_a_program(monkeypatch):
    assert tools.check_cxx().status == "ok"
    monkeypatch.setenv("CXX", "c++ -nostdinc")
    assert tools.check_cxx().status == "broken"


def test_a_tool_of_another_version_is_broken(tmp_path, monkeypatch):
    (tmp_path / "flang").symlink_to(shutil.which("make"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert tools.check_flang().status == "broken"


def test_migrate_creates_store(url):
    assert run_accforge("migrate", "--check", "--database-url", url).exit_code == 1
    assert "empty" in check_store(Settings(database_url=url)).detail
    assert run_accforge("migrate", "--database-url", url).stdout.startswith("Made the store")
    assert "is up to date" in run_accforge("migrate", "--check", "--database-url", url).stdout


def test_migrate_accepts_a_current_store(url):
    migrate_to_revision(url, "head")
    assert "is up to date" in run_accforge("migrate", "--database-url", url).stdout


def test_only_migrate_upgrades_old_store(url, tmp_path):
    migrate_to_revision(url, "0001")
    before = snapshot_files(tmp_path)
    assert "schema 0001; upgraded to" in check_store(Settings(database_url=url)).detail
    assert "has schema 0001, and needs" in run_accforge("migrate", "--check", "--database-url", url).stderr
    assert snapshot_files(tmp_path) == before
    assert "from schema 0001 to" in run_accforge("migrate", "--database-url", url).stdout
    assert run_accforge("migrate", "--check", "--database-url", url).exit_code == 0


def test_a_newer_store_is_refused_untouched(tmp_path):
    migrate_to_revision(build_sqlite_url(tmp_path), "head")
    with closing(sqlite3.connect(tmp_path / "accforge.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = snapshot_files(tmp_path)
    assert check_store(Settings(data_dir=tmp_path)).status == "broken"
    result = run_accforge("migrate", "--data-dir", tmp_path)
    assert (result.exit_code, "newer accforge (schema 9999)" in result.stderr) == (1, True)
    assert snapshot_files(tmp_path) == before


def test_a_store_in_use_is_read_but_not_migrated(server):
    assert check_store(Settings(data_dir=server.data_dir)).detail.split(", ")[1].startswith("schema 0")
    assert "another accforge server is using" in run_accforge("migrate", "--data-dir", server.data_dir).stderr


def test_unusual_data_directories(tmp_path):
    odd = tmp_path / "a b?c#d%20"
    assert run_accforge("migrate", "--data-dir", odd).exit_code == 0
    assert run_accforge("migrate", "--check", "--data-dir", odd).exit_code == 0
    assert [path.parent for path in tmp_path.rglob("accforge.db")] == [odd]
    (tmp_path / "accforge.db").write_bytes(os.urandom(4096))
    assert "not a database" in check_store(Settings(data_dir=tmp_path)).detail
    assert "not a directory" in check_store(Settings(data_dir=tmp_path / "accforge.db" / "below")).detail


def test_messages_omit_password(shared_postgres, database_url):
    for url in (f"{database_url}&password=hunter2", shared_postgres.url("absent").replace("@", ":hunter2@")):
        output = check_store(Settings(database_url=url)).detail + run_accforge("migrate", "--database-url", url).output
        assert output.count("postgresql://accforge") == 2
        assert "hunter2" not in output
    assert run_query(database_url, "SELECT count(*) FROM jobs") == [(0,)]
