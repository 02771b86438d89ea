import json
import platform

import pytest

from ropagate.local.template import Template
from tests.deployed.tools import run

pytestmark = pytest.mark.deployed

FUNCTIONS = Template("", {}).resources("AWS::Serverless::Function")
needs_lambdas_platform = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="the layer's wheels are for Linux on x86_64"
)

LOAD = """
import importlib, json, sys
sys.path[:0] = sys.argv[2:]
module, _, name = sys.argv[1].rpartition(".")
assert callable(getattr(importlib.import_module(module), name))
print(json.dumps(list(sys.modules)))
"""
LOAD_ALL = """
import importlib, pkgutil, sys
sys.path[:0] = sys.argv[1:]
import ropagate
for module in pkgutil.walk_packages(ropagate.__path__, "ropagate."):
    if module.name != "ropagate.__main__":
        print(importlib.import_module(module.name).__name__)
"""


@needs_lambdas_platform
@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_handler_loads_from_the_build_alone_and_only_ingest_loads_the_analyser(built, python_313, function):
    handler, folders = FUNCTIONS[function]["Handler"], (built / function, built / "Layer/python")

    modules = json.loads(run(python_313, "-ISB", "-c", LOAD, handler, *folders, cwd=built))

    assert function == "IngestFunction" or not {"sqlglot", "networkx"} & set(modules)


@needs_lambdas_platform
def test_the_layer_holds_what_the_library_imports_only_later(built, python_313):
    assert "ropagate.review.gate" in run(python_313, "-ISB", "-c", LOAD_ALL, built / "Layer/python", cwd=built).split()


def test_the_layer_has_bytecode_that_stays_valid_when_zipped(built):
    for source in (built / "Layer/python").rglob("*.py"):
        bytecode = source.parent / "__pycache__" / f"{source.stem}.cpython-313.pyc"
        # PEP 552: the second word is 1 where the source is not looked at.
        assert bytecode.read_bytes()[4] == 1, source


def test_a_function_and_the_layer_fit_in_lambda(built):
    files = [path for name in ("Layer", "ApiFunction") for path in (built / name).rglob("*") if path.is_file()]

    assert sum(path.stat().st_size for path in files) < 250 * 1024 * 1024
    assert not (built / "Layer/python/moto").exists()
