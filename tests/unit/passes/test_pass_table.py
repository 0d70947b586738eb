import inspect
import pkgutil
import subprocess
import sys
from importlib import import_module

from accforge import passes
from accforge.passes.manager.base import Pass
from accforge.passes.manager.table import PASS_LOADERS


def test_the_table_lists_every_pass_class_under_its_name():
    modules = [import_module(module.name) for module in pkgutil.walk_packages(passes.__path__, f"{passes.__name__}.")]
    pass_classes = {
        member
        for module in modules
        for member in vars(module).values()
        if inspect.isclass(member) and issubclass(member, Pass) and not inspect.isabstract(member)
    }
    expected = {(pass_class.name, pass_class) for pass_class in pass_classes}
    assert {(name, load_class()) for name, load_class in PASS_LOADERS.items()} == expected


def test_a_pass_is_imported_only_when_it_is_requested():
    script = """
import sys
from accforge.passes.manager.table import PASS_LOADERS
assert "cse" in PASS_LOADERS and "xdsl" not in sys.modules
PASS_LOADERS["cse"]()
from accforge.passes.manager.base import Pass
print([pass_class.name for pass_class in Pass.__subclasses__()])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert result.stdout == "['cse']\n", result.stderr
