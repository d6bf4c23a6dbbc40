import gc

import matplotlib
import pytest
from hypothesis import settings

from gym_bandits.engines.workers import jobs

gc.set_threshold(50_000)  # compiled code leaves millions of objects to search
matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def always_compiling(monkeypatch):
    """Let `engine="auto"` treat every job as a large one, which no clock decides."""
    monkeypatch.setattr(jobs, "_WORTH_COMPILING", 0)
