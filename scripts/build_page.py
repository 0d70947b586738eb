"""Hatch's build hook: puts the playground in the wheel. Without Node.js the wheel has the rest, and `/` says so."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def build_page(npm: str, frontend: Path, output_directory: str) -> None:
    if not (frontend / "node_modules").exists():
        subprocess.run([npm, "ci", "--omit=dev"], cwd=frontend, check=True)
    subprocess.run([npm, "run", "build", "--", f"--outDir={output_directory}"], cwd=frontend, check=True)


class PageHook(BuildHookInterface):  # type: ignore[type-arg]  # Hatchling's versions differ in the parameters.
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # `make playground` builds the page in place.
        npm = shutil.which("npm")
        if npm is None:
            self.app.display_warning("npm is not on PATH, so this wheel has no playground")
            return
        self._output = TemporaryDirectory()  # The reference keeps the directory until the wheel is written.
        try:
            build_page(npm, Path(self.root, "frontend"), self._output.name)
        except subprocess.CalledProcessError as error:
            self.app.display_warning(f"this wheel has no playground, which needs Node.js 26 or newer: {error}")
        else:
            build_data["force_include"][self._output.name] = "accforge/api/page"
