import io
import itertools
import pickle
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.transforms import Bbox
from support import BERNOULLI, DUELLING, GAUSSIAN

from gym_bandits import allocate, compare, identify, plot_posteriors, plot_scorecard, scan, sweep
from gym_bandits.report.data_figures import render_posteriors
from gym_bandits.report.figures import render
from gym_bandits.report.scorecard import render_scorecard

COLUMN = (3.25, 2.4)
FEW = {"runs": 3, "engine": "python", "workers": 1}
SMALL = FEW | {"steps": 30}
ARMS = {"means": [0.1, 0.9], "arm_names": ["Wide red banner", "$\\bad{$"]}
LONG = {
    f"_{i} $\\bad{{$ epsilon-greedy with a step size and a linear decay": "ucb1" for i in range(8)
}


def comparison(agents=("ucb1", "random")):
    result = compare(BERNOULLI, agents, env_kwargs=ARMS, **SMALL)
    result.setup["title"] = "A title with $\\bad{$ in it, which is far too long for a single column"
    return result


def arms():
    names = [f"The long name of banner number {i % 8}" for i in range(80)]
    return allocate(pd.DataFrame({"arm": names, "reward": [0, 1, 0, 0, 1] * 16}))


def scorecard():
    report = pd.DataFrame({"score": [1, 0.2], "passed": [True, False]}, ["learns", "observations"])
    report["required"] = True
    report.attrs = {"pass_mark": 0.6, "learner": "a_folder/of_agents/with_a_long_name.py:Mine"}
    return report


FIGURES = {
    "compare": lambda: comparison().plot(),
    "long labels": lambda: comparison(LONG).plot(),
    "capitals": lambda: comparison({"WIDE_NAME_" * 6: "ucb1", "M" * 60: "random"}).plot(),
    "long run": lambda: compare(BERNOULLI, ["ucb1"], env_kwargs=ARMS, steps=2_000, **FEW).plot(),
    "regret": lambda: comparison(LONG).plot(panels="regret"),
    "arms": lambda: comparison().plot(panels=["spread", "pulls"]),
    "duels": lambda: compare(DUELLING, ["rucb", "rmed"], **SMALL).plot(panels="duels"),
    "sweep": lambda: sweep(GAUSSIAN, {"ucb1": {"c": [1 / 128, 1, 4]}}, **SMALL).plot(),
    "scan": lambda: scan(GAUSSIAN, ["ucb1", "random"], {"k": [2, 50]}, **SMALL).plot(),
    "identify": lambda: identify(BERNOULLI, ["top-two"], env_kwargs=ARMS, **FEW).plot(),
    "posteriors": lambda: plot_posteriors(arms()),
    "scorecard": lambda: plot_scorecard(scorecard()),
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def words(figure):
    """The title and the legend's labels, without spaces and line breaks."""
    title = figure.get_suptitle() or figure.axes[0].get_title("left")
    legends = filter(None, [*figure.legends, figure.axes[0].get_legend()])
    return "".join(title.split()), [
        "".join(t.get_text().split()) for legend in legends for t in legend.get_texts()
    ]


def assert_apart(boxes):
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def assert_fits(figure):
    figure.draw_without_rendering()
    boxes = [artist.get_window_extent() for artist in (*figure.texts, *figure.legends)]
    for axes in figure.axes:
        labels = [
            t.get_window_extent() for t in (axes.xaxis.label, axes.yaxis.label) if t.get_text()
        ]
        boxes.append(Bbox.union([axes.get_tightbbox(), *labels]))
        assert min(axes.bbox.size) > 0.45 * figure.dpi
        assert_apart([label.get_window_extent() for label in axes.get_xticklabels()])
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    assert_apart(boxes)
    texts = [*figure.texts, *(text for legend in figure.legends for text in legend.get_texts())]
    assert min(text.get_fontsize() for text in texts) >= 6


@pytest.mark.filterwarnings("error:constrained_layout not applied")
@pytest.mark.parametrize("kind", FIGURES)
def test_a_figure_fits_a_column(kind):
    figure = FIGURES[kind]()
    title, labels = words(figure)
    figure.set_size_inches(COLUMN)
    assert_fits(figure)
    assert words(figure)[0].startswith(title.removesuffix("[...]")) and words(figure)[1] == labels


def test_panels_stack_on_a_tall_page_and_return_on_a_wide_one():
    figure = pickle.loads(pickle.dumps(comparison().plot()))
    usual, title = figure.get_size_inches(), figure.get_suptitle()
    for size, grid in (((3.25, 6), (3, 1)), (usual, (1, 3))):
        figure.set_size_inches(size)
        figure.tight_layout()
        assert_fits(figure)
        assert figure.axes[0].get_gridspec().get_geometry() == grid
    assert figure.get_suptitle() == title and figure.texts[0].get_fontsize() == 10


def test_the_users_changes_stay():
    figure = comparison().plot(panels="regret")
    figure.suptitle("Mine")
    figure.legends[0].remove()
    figure.set_size_inches(COLUMN)
    figure.axes[0].set_xlabel("Day", fontsize=11)
    figure.savefig("figure.png", dpi=50)
    assert words(figure) == ("Mine", []) and figure.axes[0].xaxis.label.get_fontsize() == 11


def test_the_usual_size_keeps_the_quick_layout():
    figure = comparison().plot()
    figure.set_size_inches(figure.get_size_inches() - 0.01)
    assert figure.get_layout_engine() is None


@pytest.mark.parametrize("file_format", ["pdf", "eps"])
def test_saving_uses_no_type_3_font_and_changes_no_setting(file_format):
    figure, settings = comparison().plot(panels="regret"), dict(matplotlib.rcParams)
    figure.savefig(path := Path(f"figure.{file_format}"))
    saved = path.read_bytes()
    assert b"/Type3" not in saved and b"to Type 3" not in saved
    assert b"/FontFile2" in saved or b"/FontType 42" in saved
    assert dict(matplotlib.rcParams) == settings


def test_our_own_pdfs_have_no_type_3_font():
    files = render(comparison(), ["regret"], "pdf"), render_posteriors(arms(), "pdf")
    for saved in (*files, render_scorecard(scorecard(), "pdf")):
        assert b"/FontFile2" in saved and b"/Type3" not in saved


def test_a_pdf_of_many_pages_is_drawn_with_the_fonts_that_it_will_embed():
    figure, seen = comparison().plot(panels="regret"), set()
    figure.canvas.mpl_connect("draw_event", lambda _: seen.add(matplotlib.rcParams["pdf.fonttype"]))
    with PdfPages(io.BytesIO()) as pages:
        pages.savefig(figure)
    assert seen == {matplotlib.rcParams["pdf.fonttype"]}
