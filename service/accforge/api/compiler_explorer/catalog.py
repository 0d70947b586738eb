"""The language and the compilers on offer, described as Compiler Explorer describes its own."""

from dataclasses import dataclass
from typing import Any, Literal

from accforge import __version__
from accforge.common.version import get_build_version

LANGUAGE = {"id": "mlir", "name": "MLIR", "extensions": [".mlir"], "monaco": "mlir", "defaultCompiler": "accforge"}

# An instance builds a compiler of its own from the description, and reads these without testing for them.
_EMPTY_LISTS = (
    *("alias", "demanglerArgs", "objdumperArgs", "executionWrapperArgs", "postProcess", "libPath", "ldPath"),
    *("envVars", "libsArr", "unwiseOptions", "possibleOverrides", "possibleRuntimeTools"),
)
_EMPTY_TEXTS = ("options", "compilerType", "demangler", "objdumper", "intelAsm", "notification", "includePath")
_UNSUPPORTED = ("Binary", "BinaryObject", "Execute", "Demangle", "Intel", "AsmDocs", "LibraryCodeFilter")


@dataclass(frozen=True)
class Compiler:
    id: str
    title: str
    output_kind: Literal["mlir", "cuda", "ptx"]
    # Compiler Explorer's name for the language of the output.
    highlighting: str

    def describe(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": f"accforge {__version__} ({self.title})",
            "lang": LANGUAGE["id"],
            "exe": "/dev/null",
            "version": f"accforge {get_build_version()}",
            "fullVersion": f"accforge {get_build_version()}",
            "semver": __version__,
            "isSemVer": True,
            "group": "accforge",
            "groupName": "accforge",
            "instructionSet": "ptx" if self.output_kind == "ptx" else None,
            "hidden": False,
            "tools": {},
            "disabledFilters": ["labels", "directives", "commentOnly"] if self.output_kind == "mlir" else [],
            "supportsOptOutput": True,
            "optPipeline": {
                "groupName": "Module",
                "monacoLanguage": "mlir",
                "supportedOptions": [],
                "supportedFilters": [],
            },
            **{name: [] for name in _EMPTY_LISTS},
            **dict.fromkeys(_EMPTY_TEXTS, ""),
            **{f"supports{feature}": False for feature in _UNSUPPORTED},
        }


COMPILERS = {
    compiler.id: compiler
    for compiler in (
        Compiler("accforge", "MLIR", "mlir", "mlir"),
        Compiler("accforge-cuda", "CUDA C++", "cuda", "cuda"),
        Compiler("accforge-ptx", "PTX", "ptx", "ptx"),
    )
}
