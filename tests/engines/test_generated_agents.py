"""For small agents made at random, the default engine does just what the Python engine does."""

import random
import warnings
from pathlib import Path

import pytest
from support import GAUSSIAN, assert_same_numbers

from gym_bandits import compare
from gym_bandits.engines.compiled import TOLERANCE

pytestmark = pytest.mark.usefixtures("always_compiling")

AGENT = """
import math
import numpy as np
from bandit_agents import Agent, argmax

class Generated(Agent):
    def __init__(self, k, seed=None):
        super().__init__(k, seed)
        self.x, self.n, self.w = {start}, 1, np.ones(k)
        self.q, self.m = [{start}] * k, [1 for _ in range(k)]

    def choose(self):
        a = self.t % self.k
        if self.t % 3 == 0:
            return {chooser}
        return int({magnifier} * math.sin({real})) % self.k  # so that the last digits count

    def update(self, a, reward):
        self.x = {late} if self.t > 520 else reward
        self.n = {whole} % 1009
        self.w[a] = {stored}
        self.m[a] = {whole} % 13
        {change}
"""

# In each form, I stands for an integer, R for any number, V for a vector and L for a list.
LEAVES = {
    "I": "self.t; self.t // 100; a; self.n; self.counts[a]; self.k; 2; 7; -3; self.rng.integers(9)",
    "R": "self.x; self.values[a]; self.w[a]; 0.5; 1.5; self.rng.random(); self.t; self.n",
    "L": "self.q; self.m; [self.x] * self.k; list(self.w); list(range(self.k))",
    "V": "self.values; self.counts; self.w; self.rng.normal(size=self.k); np.arange(self.k)",
}
FORMS = {
    "I": """I + I; I - I; I * I; I // 3; I % 5; I // I; -I; abs(I); I ** 2; I ** 5
        I & I; I ^ I; 2 ** (self.t // 20); min(I, I); int(R); round(R); math.floor(R); int(R > R)
        np.argmax(V); V.argmin(); (V > R).sum(); I if R > R else I; np.argsort(V)[1]
        np.argmax(L); self.q.index(max(self.q)); L.count(I); int(I in L); self.m[a]""",
    "R": """R + R; R - R; R * R; R / R; R / 3; R // 0.3; R % 0.7; R ** 2; abs(R) ** 0.3; I / 7; I
        2 ** -(self.t // 300); max(R, I); min(R, R); math.sqrt(abs(R)); math.log(1 + abs(R))
        np.sqrt(R); np.exp(-abs(R)); math.tanh(R); V.sum(); V.mean(); V.max(); V.std(); V @ V; V[a]
        R if I % 2 else I; np.clip(R, 0, 1); float(R); self.rng.normal(R, 2); (R > 0) * R
        L[a]; L[-1]; max(L); min(L); sum(L); np.mean(L); np.max(L); self.q[a]; self.q[0]""",
    "L": """[R for _ in L]; [x * R for x in L]; [x if x > 0 else I for x in L]; L[::-1]; L.copy()
        [x - y for x, y in zip(L, L)]; [i * x for i, x in enumerate(L)]; L if R > R else L""",
    "V": """V + V; V * R; V - I; V / (1 + self.counts); V ** 2; np.sqrt(abs(V)); np.tanh(V); V[::-1]
        np.maximum(V, R); np.where(V > R, V, 0); np.cumsum(V); np.sort(V); V // 2; V * L""",
}
CHOOSERS = """argmax(V, self.rng); np.argmax(V); I % self.k; np.argsort(V, kind='stable')[-1]
    argmax(L, self.rng)"""
CHANGES = """self.q[a] = math.tanh(R); self.q[a] += reward; self.q[a] = I % 7
    self.q = [x % 5 for x in L]; self.q = L.copy() if self.t < 9 else self.q"""


def one_of(forms, rng):
    return rng.choice(forms.replace("\n", ";").split(";")).strip()


def filled(form, depth, rng):
    def expression(sort):
        inner = one_of((FORMS if depth and rng.random() < 0.8 else LEAVES)[sort], rng)
        return f"({filled(inner, depth - 1, rng)})"

    return "".join(expression(letter) if letter in FORMS else letter for letter in form)


def source_of(seed):
    rng = random.Random(seed)
    forms = {"chooser": one_of(CHOOSERS, rng), "real": "R", "late": "math.tanh(R)", "whole": "I"}
    forms |= {"stored": "np.tanh(R)", "start": rng.choice(["0", "0.0", "np.float64(1)"])}
    forms["change"] = one_of(CHANGES, rng)
    forms["magnifier"] = "1e3" if TOLERANCE else "1e13"
    return AGENT.format(**{name: filled(form, 2, rng) for name, form in forms.items()})


def outcome(engine):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        try:
            options = {"runs": 2, "steps": 1_400, "workers": 1, "env_kwargs": {"k": 4}}
            return compare(GAUSSIAN, {"a": "generated.py"}, engine=engine, **options)["a"]
        except (ArithmeticError, ValueError) as error:
            return type(error)


def check(seed):
    """Return the engine that ran the agent, or None if both raise the same error."""
    Path("generated.py").write_text(source_of(seed))
    expected, found = outcome("python"), outcome("auto")
    if isinstance(expected, type) or isinstance(found, type):
        assert found is expected, source_of(seed)
        return None
    assert_same_numbers(expected, found)
    assert found.engine == "compiled" or "(generated.py, line " in found.note, source_of(seed)
    return found.engine


def test_the_engines_agree_or_one_line_says_where_not():
    assert "compiled" in [check(seed) for seed in range(5)]
