import pytest

from tests.example.gate import assert_verdict
from tests.example.scenario import read_scenarios


@pytest.mark.parametrize("scenario", read_scenarios(), ids=lambda scenario: scenario.name)
def test_the_gate_gives_the_declared_verdict(scenario, recordings, tmp_path):
    assert_verdict(scenario, recordings, tmp_path)
