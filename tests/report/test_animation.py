import base64
import html
import io
import json
import re
from pathlib import Path

import gymnasium as gym
import matplotlib.animation
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image, ImageSequence
from scipy import stats
from support import BERNOULLI, GAUSSIAN, SWITCHING

from bandit_agents.names import AGENTS, NAMES
from gym_bandits import animate, compare
from gym_bandits.cli import main
from gym_bandits.envs.table import ENVIRONMENTS
from gym_bandits.experiments.experiment_file import PRESETS
from gym_bandits.experiments.watching import watch
from gym_bandits.report.scene import Scene

FEW = {"env_kwargs": {"k": 3}, "steps": 4}


@pytest.fixture(autouse=True)
def no_figures_left():
    yield
    pyplot.close("all")


def test_the_run_is_the_first_of_compare():
    options = {
        "steps": 60,
        "seed": 3,
        "feedback_every": 4,
        "delay": 2,
        "env_kwargs": {"switch_rate": 0.1},
    }
    agents = ["ucb1", "thompson"]
    film = watch(SWITCHING, agents, frames=6, **options)
    result = compare(SWITCHING, agents, runs=1, engine="python", workers=1, **options)
    for label, frames in film.frames.items():
        assert (
            [frame.step for frame in frames]
            == [f.pulls.sum() for f in frames]
            == [*range(0, 61, 10)]
        )
        assert [f.regret for f in frames[1:]] == pytest.approx(result[label].regret[9::10])
    means = [[frame.means.tolist() for frame in frames] for frames in film.frames.values()]
    assert means[0] == means[1] and means[0][0] != means[0][-1]


def last_frame(env, spec, steps=9, **kwargs):
    frame = watch(env, [spec], steps=steps, env_kwargs=kwargs).frames[spec][-1]
    return [frame.estimates[0], frame.lows[0], frame.highs[0]]


def test_estimates_and_intervals():
    beta = stats.beta(10, 1)
    assert last_frame(BERNOULLI, "thompson", means=[1]) == pytest.approx(
        [beta.mean(), *beta.interval(0.95)]
    )
    for spec, n in (("ucb1", 9), ("sliding-window-ucb:window=4", 4), ("gradient", 9)):
        wilson = stats.binomtest(n, n).proportion_ci(method="wilson")
        assert last_frame(BERNOULLI, spec, means=[1]) == pytest.approx([1, *wilson])
    average, *ends = last_frame(GAUSSIAN, "ucb1", means=[5], noise_std=2)
    assert ends == pytest.approx(stats.norm(average, 2 / 3).interval(0.95))
    posterior = stats.norm(0.9 * last_frame(GAUSSIAN, "ucb1", k=1)[0], 0.1**0.5)
    assert last_frame(GAUSSIAN, "thompson", k=1) == pytest.approx(
        [posterior.mean(), *posterior.interval(0.95)]
    )


def test_unknown_noise_is_estimated():
    frame = watch(GAUSSIAN, ["random"], 4_000, 1, env_kwargs={"noise_std": [3, 3.01]}).frames
    frame = frame["random"][-1]
    widths = (frame.highs - frame.estimates) * np.sqrt(frame.pulls) / 1.96
    assert widths == pytest.approx(3, abs=4 * 3 / (2 * 4_000) ** 0.5)


def test_an_untried_arm_has_an_estimate_only_if_it_was_given_one():
    frames = watch(GAUSSIAN, ["ucb1", "greedy:initial=5"], **FEW).frames
    assert np.isnan(frames["ucb1"][0].estimates).all()
    assert frames["greedy:initial=5"][0].estimates.tolist() == [5] * 3


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_agent_without_contexts_can_be_watched():
    for name, factory in AGENTS.items():
        if factory.__module__.split(".")[1] not in ("contextual", "duelling"):
            frame = watch(BERNOULLI, [name], 30, 3, env_kwargs={"means": [1, 1]}).frames[name][-1]
            arm = frame.pulls.argmax()
            assert 0.7 < frame.estimates[arm] <= frame.highs[arm] + 1e-9 < 2, name
            assert frame.lows[arm] < frame.estimates[arm], name


def test_the_scene_shows_the_frame():
    film = watch(GAUSSIAN, ["ucb1"], **FEW)
    scene, frame = Scene(Figure(), film), film.frames["ucb1"][3]
    title, _, means, estimates, *bars, _ = scene.show(3)
    assert title.get_text() == "step 3 of 4" and [bar.get_height() for bar in bars] == [1, 1, 1]
    assert [segment[0, 1] for segment in means.get_segments()] == frame.means.tolist()
    assert estimates.get_ydata().tolist() == frame.estimates.tolist()


@pytest.mark.filterwarnings("error")
def test_a_gif_and_a_page_that_needs_nothing_else():
    label = "</title><b>$x_$"
    animation = animate(
        GAUSSIAN, {label: "ucb1"}, steps=4, env_kwargs={"k": 1, "arm_names": ["$^"]}
    )
    assert isinstance(animation, matplotlib.animation.Animation)
    animation.save("a.gif", fps=5)
    with Image.open("a.gif") as gif:
        assert [f.info["duration"] for f in ImageSequence.Iterator(gif)] == [200] * 4 + [2_000]
    animation.save("by-matplotlib.gif", writer="pillow")
    animation.save("a.html")
    page = Path("a.html").read_text(encoding="utf-8")
    frames = json.loads(re.search(r"frames = (\[.*\]);", page)[1])
    assert len(set(frames)) == 5 and 'type="range" min="0" max="4"' in page
    assert Image.open(io.BytesIO(base64.b64decode(frames[2].partition(",")[2]))).width > 500
    assert html.escape(label) in page and "<b>" not in page
    assert not re.search(r"https?:|<link|<script src", page)
    assert html.escape(page) in animation._repr_html_() and not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("env", "options", "message"),
    [
        ("Bandit10Linear-v0", {}, "no one known mean"),
        ("Bandit10Duelling-v0", {}, "no one known mean"),
        ("CartPole-v1", {}, "no one known mean"),
        (gym.wrappers.TransformReward(gym.make(GAUSSIAN), lambda r: -r), {}, "wrapper changes"),
        (GAUSSIAN, {"frames": 501}, "frames.* 500"),
        (GAUSSIAN, {"steps": 10**7}, "steps.* 1,000,000"),
        (GAUSSIAN, {"env_kwargs": {"k": 101}}, "arms.* 100"),
        (GAUSSIAN, {"agents": dict.fromkeys("abcdefg", "ucb1")}, "agents.* 6"),
    ],
)
def test_what_cannot_be_shown_is_refused(env, options, message):
    with pytest.raises(ValueError, match=message):
        animate(env, **{"agents": ["ucb1"]} | options)


def test_the_watch_command_keeps_an_earlier_file(capsys):
    line = ["watch", "--steps", "2", "--agent", "greedy"]
    assert main(line) == 0 and "<title>greedy" in Path("watch.html").read_text(encoding="utf-8")
    assert main(line) == main([*line, "--out", "a.mp3"]) == 2
    errors = capsys.readouterr().err
    assert "--overwrite" in errors and ".gif, .html" in errors
    assert main([*line, "--overwrite"]) == 0


def test_the_list_has_a_line_and_a_page_for_every_name(capsys):
    def listed(*words):
        assert main(["list", *words]) == 0
        return capsys.readouterr().out

    groups = {block.partition("\n")[0]: block for block in listed().split("\n\n")}
    for name in (*NAMES, *ENVIRONMENTS, *PRESETS, "ppo"):
        assert any(re.search(rf"^  {name} +\S+ \S", b, re.MULTILINE) for b in groups.values()), name
        assert name in listed(name) and ">>>" not in listed(name)
    assert "  rucb " in groups["Agents for duels"]
    assert "BanditWheel-v0" in groups["Environments with contexts"]
    assert re.search(r"√\(ln t / n\).*\n  c +1.414\n", listed("ucb1"), re.DOTALL)
    assert re.search(r"delta +0.5\n +k +5\n", listed("BanditWheel-v0"))
    assert "runs = 2000" in listed("figure-2.2")
    assert main(["list", "ucb"]) == 2 and "Did you mean 'ucb1'" in capsys.readouterr().err
