"""A damaged cache of compiled code is made anew."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from support import GAUSSIAN

from gym_bandits import compare
from gym_bandits.engines.compiled import kernel


def flipped(contents):
    position = random.Random(0).randrange(len(contents))
    return contents[:position] + bytes([contents[position] ^ 1]) + contents[position + 1 :]


DAMAGE = {
    "empty": lambda contents: b"",
    "cut short": lambda contents: contents[: len(contents) // 2],
    "garbage": lambda contents: random.Random(0).randbytes(len(contents)),
    "one bit": flipped,
}


def doubled(x):
    return 2 * x


def comes_from_disk():
    dispatcher = numba.njit(doubled)
    kernel.keep_on_disk(dispatcher)
    assert dispatcher(21) == 42
    return bool(dispatcher.stats.cache_hits)


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_never_used_and_is_replaced(ending, damage, monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [comes_from_disk(), comes_from_disk()] == [False, True]
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [comes_from_disk(), comes_from_disk()] == [False, True]


def test_an_experiment_stays_compiled_and_gives_the_same_numbers():
    code = f"""import gym_bandits
r = gym_bandits.compare({GAUSSIAN!r}, ["greedy"], runs=3, steps=50, engine='compiled')["greedy"]
print(r.engine, r.regret[-1])"""
    regret = compare(GAUSSIAN, ["greedy"], runs=3, steps=50, engine="python")["greedy"].regret[-1]
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    for _ in range(2):
        output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
        assert output == f"compiled {regret}\n"
        files = list(Path("cache").rglob("*.nbc"))
        assert files
        for file in files:
            file.write_bytes(DAMAGE["cut short"](file.read_bytes()))
