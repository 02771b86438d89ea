import pytest

from tests.deployed.tools import ROOT, UV, install, run

pytestmark = pytest.mark.deployed


def wheel(folder):
    """Built by way of the source distribution, as an index's would be."""
    run(UV, "build", "--quiet", "--out-dir", folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_when_installed_outside_the_checkout(source, tmp_path):
    programs = install(tmp_path / "environment", source(tmp_path / "dist"))

    output = run(programs / "ropagate", "demo", cwd=tmp_path)

    assert "✓ the baseline has moved" in output
