"""What must hold beside the oldest libraries that we accept. `.ci/run` runs it there too."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from matplotlib.figure import Figure
from support import ENV_IDS

from gym_bandits import allocate, compare
from gym_bandits.cli import main


def test_the_readmes_command_prints_its_ranking_compiled(capsys):
    assert main(["compare", "--workers", "1"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if " compiled" in line]
    assert [row[1:3] for row in rows] == [
        ["epsilon-greedy:epsilon=0.1", "234.2"],
        ["epsilon-greedy:epsilon=0.01", "357.7"],
        ["greedy", "500.1"],
    ]


OWN = """import math
from bandit_agents import Agent, argmax

class Own(Agent):
    def choose(self):
        scores = [self.values[a] + 1 / math.sqrt(1 + self.counts[a]) for a in range(self.k)]
        return argmax(scores, self.rng)
"""


@pytest.mark.parametrize(
    ("env", "agent"),
    [
        ("Bandit10Cascade-v0", "thompson"),
        ("Bandit10Linear-v0", "linucb"),
        ("Bandit10-v0", "own.py"),
    ],
)
def test_the_engines_agree_up_to_rounding(env, agent):
    Path("own.py").write_text(OWN)
    plain, compiled = (
        compare(env, {"a": agent}, runs=3, steps=100, workers=1, engine=engine)["a"]
        for engine in ("python", "compiled")
    )
    assert compiled.engine == "compiled"
    np.testing.assert_allclose(compiled.pulls, plain.pulls)


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_gymnasiums_checker_passes(env_id):
    check_env(gym.make(env_id).unwrapped, skip_render_check=True)


def test_the_vector_environment_gives_what_gymnasiums_own_does():
    rewards = []
    for mode in (None, "sync"):
        envs = gym.make_vec("Bandit10-v0", 64, mode, max_episode_steps=5)
        envs.reset(seed=3)
        rewards.append([envs.step(np.arange(64) % 10)[1] for _ in range(12)])
    np.testing.assert_allclose(*rewards)


@pytest.mark.parametrize("row", [1, 2, 50])
def test_a_row_with_too_many_cells_is_refused(row):
    lines = ["arm,reward", *("a,1", "b,0") * 40]
    lines[row] += ",5"
    Path("log.csv").write_text("\n".join(lines))
    with pytest.raises(ValueError, match="cells"):
        allocate("log.csv")


def test_a_result_draws_on_the_users_axes_and_fits_a_column():
    result, figure = compare("Bandit10-v0", ["ucb1"], runs=2, steps=9), Figure()
    assert result.plot(figure.subfigures(2)[0].subplots()) is figure
    (own := result.plot(panels="regret")).set_size_inches(3.25, 2.4)
    own.savefig("column.pdf")
    assert b"/Type3" not in Path("column.pdf").read_bytes()
