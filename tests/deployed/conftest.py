import json
import os
from pathlib import Path

import pytest

from tests.deployed.tools import ROOT, TOOLS, install, lambda_python, run


@pytest.fixture(scope="session")
def python_313():
    return lambda_python()


@pytest.fixture(scope="session")
def ministack_tools(python_313):
    """On Lambda's Python, as MiniStack runs the functions on its own."""
    requirements = ("ministack==1.5.33", "aws-sam-translator==1.115.0", "cryptography")
    return install(TOOLS / "ministack", *requirements, python=python_313)


@pytest.fixture(scope="session")
def translate(ministack_tools):
    script = Path(__file__).with_name("translate.py")
    return lambda path: json.loads(run(ministack_tools / "python", "-P", script, ROOT / path))


@pytest.fixture(scope="session")
def built(python_313, tmp_path_factory):
    """The folder that `sam build` writes."""
    sam, folder = install(TOOLS / "sam", "aws-sam-cli==1.170.0") / "sam", tmp_path_factory.mktemp("sam")
    path = f"{python_313.parent}{os.pathsep}{os.environ['PATH']}"
    run(sam, "build", "--build-dir", folder / "build", PATH=path, UV_PYTHON_DOWNLOADS="never", SAM_CLI_TELEMETRY="0")
    return folder / "build"
