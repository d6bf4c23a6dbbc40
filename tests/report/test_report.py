import csv
import io
import itertools
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from support import BERNOULLI, DRIFTING, DUELLING, GAUSSIAN

from gym_bandits import compare, load, plot, sweep, write_html
from gym_bandits.cli import main
from gym_bandits.report import exports, tables
from gym_bandits.report.figures import render

LABELS = ["<b>$x_", "=1+1", "$\\bad{$", "_hidden", "<script>alert(1)</script>"]
SMALL = {"runs": 5, "steps": 30, "engine": "python"}


@pytest.fixture(scope="module")
def result():
    arms = {"means": [0.1, 0.9], "arm_names": ["$\\bad{$", "@x"]}
    return compare(BERNOULLI, dict.fromkeys(LABELS, "ucb1"), env_kwargs=arms, keep_runs=5, **SMALL)


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


@pytest.mark.parametrize(
    ("file_format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_every_panel_draws_any_label(result, file_format, start):
    assert render(
        result, ["reward", "optimal", "regret", "spread", "pulls", "violins"], file_format
    ).startswith(start)


def test_it_draws_on_the_callers_axes(result):
    figure = Figure()
    axes = figure.subplots()
    assert plot(result, axes) is figure
    assert np.array_equal(axes.lines[0].get_ydata(), result[LABELS[0]].regret)
    assert legend(axes) == [*LABELS, "Lai–Robbins bound (asymptotic)"]
    assert axes.lines[-1].get_ydata()[-1] == pytest.approx(np.log(30) / np.log(9))
    with pytest.raises(ValueError, match="1 Axes were given for 2 panels"):
        plot(result, axes, panels=["reward", "regret"])


def test_a_noisy_curve_is_drawn_as_means_of_its_steps():
    found = compare(BERNOULLI, ["random"], runs=2, steps=1_003, engine="python", workers=1)
    plot(found, axes := Figure().subplots(), panels=["reward"])
    rewards, drawn = found["random"].reward, axes.lines[0].get_ydata()
    assert axes.get_xlabel() == "Step (means of 20)"
    assert drawn[0] == pytest.approx(rewards[:20].mean())
    assert drawn[-1] == pytest.approx(rewards[980:].mean())  # a short last group would be a spike


def test_the_band_of_an_averaged_reward_is_narrower_and_still_covers():
    arms = {"means": [0.02, 0.04]}
    found = compare(BERNOULLI, ["random"], runs=100, steps=2_000, env_kwargs=arms)
    plot(found, axes := Figure().subplots(), panels=["reward"])
    assert axes.get_xlabel() == "Step (means of 40)"
    x, y = axes.collections[0].get_paths()[0].vertices.T
    drawn = np.mean([np.ptp(y[x == step]) / 2 for step in np.unique(x)])
    exact = 1.984 * np.sqrt(0.03 * 0.97 / (100 * 40))  # all pulls are independent
    assert exact < drawn < 1.5 * exact


@pytest.mark.parametrize(("env", "kwargs"), [(BERNOULLI, {}), (DRIFTING, {"means": [0, 1]})])
def test_no_bound_where_it_does_not_apply(env, kwargs):
    plot(compare(env, ["ucb1"], env_kwargs=kwargs, **SMALL), axes := Figure().subplots())
    assert legend(axes) == ["ucb1"]


def test_ten_agents_all_look_different():
    figure = plot(compare(GAUSSIAN, [f"ucb1:c={c}" for c in range(10)], **SMALL))
    lines = figure.axes[0].lines
    assert (
        len({line.get_color() for line in lines})
        == len({line.get_marker() for line in lines})
        == 10
    )


@pytest.mark.parametrize(
    "grids",
    [
        {"ucb1": {"c": [4, 1]}},
        {"epsilon-greedy": {"decay": ["linear", None], "epsilon": [0, 1]}, "random": {}},
    ],
)
def test_parameter_studies_show_every_setting(grids):
    found = sweep(GAUSSIAN, grids, **SMALL)
    plot(found, axes := Figure().subplots())
    drawn = np.concatenate([line.get_ydata() for line in axes.lines])
    assert all(r.final_regret.mean() in drawn for r in found.search.values())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_html_keeps_labels_as_text_and_needs_no_other_file(result):
    write_html(result, "report.html")
    saved = Page(Path("report.html").read_text(encoding="utf-8"))
    assert [source[:5] for source in saved.sources] == ["data:"]
    for page in (saved, Page(result._repr_html_())):
        assert set(LABELS) <= set(page.texts) and not page.tags & {"b", "script"}


@pytest.mark.parametrize("write", [exports.summary_csv, exports.curves_csv, exports.pulls_csv])
def test_csv_holds_no_formula(result, write):
    cells = {cell for row in csv.reader(io.StringIO(write(result))) for cell in row}
    assert {"'=1+1", "<b>$x_"} <= cells and not any(cell.startswith(("=", "@")) for cell in cells)


def test_the_tidy_table(result):
    frame = result.to_frame()
    assert frame.shape == (5 * 30, 8)
    assert (
        frame.set_index(["label", "step"]).loc[("=1+1", 30), "regret"] == result["=1+1"].regret[-1]
    )


def test_ties_are_marked(result):
    assert {row["rank"] for row in tables.ranking(result)} == {"1="}


def test_log_axes_the_bound_and_mathematics_are_choices(result):
    (axes,) = result.plot(panels=["regret"], logx=True, logy=True, bound=False).axes
    assert (axes.get_xscale(), axes.get_yscale(), len(axes.lines)) == ("log", "log", len(LABELS))
    found = compare(GAUSSIAN, {r"$\epsilon$": "ucb1"}, **SMALL)
    for options, typeset in (({}, False), ({"math": True}, True)):
        (text,) = found.plot(**options).legends[0].get_texts()
        assert text.get_parse_math() == typeset


def test_a_notebook_shows_a_figure_once(result, monkeypatch):
    """It shows the cell's value through this hook, and then whatever pyplot still holds."""
    figure = result.plot()
    figure._repr_mimebundle_(include=None, exclude=None)
    assert pyplot.fignum_exists(figure.number)  # a window must stay open
    monkeypatch.setattr(pyplot, "get_backend", lambda: "module://matplotlib_inline.backend_inline")
    assert figure._repr_mimebundle_(include=None, exclude=None) == {}
    assert not pyplot.fignum_exists(figure.number)


def test_latex_has_the_best_and_its_ties_in_bold_and_labels_as_text():
    agents = {"ε_1 & 5%": "ucb1", r"\input{x}": "ucb1", "[worst]": "random"}
    lines = compare(GAUSSIAN, agents, runs=20, steps=300).to_latex().splitlines()
    assert lines[:2] == [r"\begin{tabular}{rlrrr}", r"\toprule"] and lines[-2] == r"\bottomrule"
    first, second, third = (line.split(" & ") for line in lines[4:7])
    assert first[1] == r"\textbf{$\varepsilon$\_1 \& 5\%}" and first[2].startswith(r"\textbf{")
    assert second[1] == r"\textbf{\textbackslash{}input\{x\}}"
    assert third[:2] == ["3", "{[}worst{]}"] and r"$\pm$" in third[2] and "textbf" not in third[2]


def test_the_matrix_of_duels_is_drawn_for_each_agent():
    found = compare(DUELLING, ["rucb", "random"], env_kwargs={"k": 3}, **SMALL)
    drawn = [own.images[0].get_array() for own in found.plot(panels="duels").axes[0].child_axes[:2]]
    for image, r in zip(drawn, found.values(), strict=True):
        assert np.array_equal(image, np.maximum(r.duels, 1))


def test_latex_typesets_labels_only_on_request():
    found = compare(GAUSSIAN, {r"$\alpha_1$ 5%": "ucb1"}, **SMALL)
    assert r"$\alpha_1$ 5\%" in found.to_latex(math=True) and r"\alpha" not in found.to_latex()


def test_print_and_notebooks_show_the_commands_ranking(capsys):
    small = ["--runs", "9", "--steps", "20", "--engine", "python", "--env-arg", "means=[.2,.8]"]
    assert main(["compare", "--agent", "ucb1", "--agent", "ucb1:c=1.41", *small, "--out", "o"]) == 0
    result = load("o")
    assert str(result) in capsys.readouterr().out and result.setup["means"] == [0.2, 0.8]
    for shown in (str(result), result._repr_html_()):
        assert "1=" in shown and " ± " in shown and "behind best" in shown


@pytest.mark.parametrize(("k", "width"), [(3, 6), (8, 6), (20, 6), (20, 2.5)])
def test_arm_names_never_overlap(k, width):
    arms = {"k": k, "arm_names": [f"Wide banner $^{arm}$" for arm in range(k)]}
    result = compare("Bandit10-v0", ["ucb1"], env_kwargs=arms, runs=2, engine="python", steps=9)
    figure = Figure((width, 4), layout="constrained")
    plot(result, axes := figure.subplots(), panels=["pulls"])
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) == k and all(a.x1 <= b.x0 for a, b in itertools.pairwise(boxes))
