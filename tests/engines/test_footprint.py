"""A checkpoint notices edits to code and constants, also those that no repeated run would show."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from bandit_agents import UCB1
from gym_bandits.engines.footprint import Footprint

AGENT = '''
import dataclasses, functools, logging, threading
from bandit_agents import Agent

RATE, CALLS, LOG, LOCK = (1, "a"), 0, logging.getLogger("mine"), threading.Lock()

@dataclasses.dataclass
class Schedule:
    start: float = 2
    def at(self, t): return self.start / 3

@functools.cache
def cached(): return 4

def scaled(by):
    return lambda x: x * by

double = scaled(5)

class Parent(Agent):
    def update(self, action, reward): return 6

class Mine(Parent):
    """Words."""
    constant = 7
    def __init__(self, k, seed=None, width=8, *, depth=9):
        self.width = width
    @property
    def rate(self): return 10
    @staticmethod
    def static(): return 11
    def choose(self):
        """Words."""
        global CALLS
        CALLS += RATE[0]
        return LOG, LOCK, Schedule, cached, double, [12 for _ in "ab"], self.k in {"p", "q13", "r"}
'''


def code_of(source):
    Path("mine.py").write_text(source)
    return Footprint(runpy.run_path("mine.py", run_name="__mine__")["Mine"]).code()


@pytest.mark.parametrize("number", range(1, 14))
def test_an_edit_is_noticed(number):
    assert code_of(re.sub(rf"(?<!\d){number}(?!\d)", "999", AGENT)) != code_of(AGENT)


def test_comments_docstrings_counters_and_the_process_do_not_count():
    moved = AGENT.replace("\n", "  # why\n\n").replace("Words", "Others").replace("), 0,", "), 50,")
    assert code_of(AGENT) == code_of(moved)
    code = (
        "import runpy; from gym_bandits.engines.footprint import Footprint;"
        "print(Footprint(runpy.run_path('mine.py')['Mine']).code())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, env=environment)
    assert printed.strip() == code_of(AGENT)


def test_our_code_counts_only_once_it_is_patched(monkeypatch):
    assert Footprint(UCB1(3)).code() is None
    monkeypatch.setattr(UCB1, "choose", lambda self: 0)
    assert Footprint(UCB1(3)).code()
