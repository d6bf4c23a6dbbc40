import pytest

from bandit_agents import conformance
from bandit_agents.core import chances


@pytest.fixture
def short_checks(monkeypatch):
    """Have `check_agent` play 20 steps for each rule."""
    monkeypatch.setattr(conformance, "STEPS", 20)


@pytest.fixture
def few_samples(monkeypatch):
    monkeypatch.setattr(chances, "SAMPLES", 300)
