import os
from pathlib import Path

import pytest
from support import DUELLING, GAUSSIAN

from bandit_common.files import drafting
from gym_bandits import compare, load
from gym_bandits.report import figures
from gym_bandits.report.folder import Folder

OUT = Path("out")


@pytest.fixture(autouse=True)
def earlier(monkeypatch, in_empty_folder):
    """A folder with an earlier result, which has a duels.csv and a figure.svg."""
    monkeypatch.setattr(figures, "render", lambda outcome, *_: outcome.describe().encode())
    Folder(OUT, "", False, "svg").write(result(DUELLING), None)


def result(env=GAUSSIAN):
    return compare(env, ["random"], runs=2, steps=5, engine="python")


def contents():
    return {path.name: path.is_file() and path.read_bytes() for path in OUT.iterdir()}


def test_only_the_earlier_results_files_go():
    mine = {"notes.txt": b"a", "figure.pdf": b"b", "search.csv": b"c", "duels.csv": b"edited"}
    for name, text in mine.items():
        (OUT / name).write_bytes(text)
    written = Folder(OUT, "", True, "png").write(result(), None)
    assert contents().keys() == {*written, *mine} and contents().items() >= mine.items()
    assert load(OUT).setup["env"] == GAUSSIAN


def test_the_files_of_an_earlier_release_go_too():
    page = OUT / "report.html"
    page.write_text('<tr><td class="words">gymnasium-bandits</td><td>0.2.0</td></tr>')
    for path in OUT.iterdir():
        os.utime(path, (1e9, 1e9))
    (OUT / "figure.pdf").write_bytes(b"mine")
    written = Folder(OUT, "", True, "png").write(result(), None)
    assert contents().keys() == {*written, "figure.pdf"}


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("failing", [1, 8, 13, 19])
def test_a_failure_at_any_move_changes_nothing(error, failing, monkeypatch):
    before, new, moves, replace = contents(), result(), [], Path.replace

    def faulty(source, target):
        moves.append(source)
        if len(moves) == failing:
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", faulty)
    with pytest.raises(error):
        Folder(OUT, "", True, "png").write(new, None)
    assert contents() == before
    assert error is KeyboardInterrupt or load("out-2").rows() == new.rows()


def test_a_report_keeps_its_own_result_and_replaces_another():
    before = contents()
    Folder(OUT, "", True, "png", with_result=False).write(load(OUT), None)
    assert contents().keys() == {*before, "figure.png"}
    assert contents()["result.npz"] == before["result.npz"]
    written = Folder(OUT, "", True, "pdf", with_result=False).write(result(), None)
    assert contents().keys() == set(written) and load(OUT).setup["env"] == GAUSSIAN


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_overwriting_keeps_modes_and_links_and_clears_what_a_killed_command_left():
    (OUT / "result.npz").rename("volume.npz")
    (OUT / "result.npz").symlink_to("../volume.npz")
    for path in ("volume.npz", OUT / "report.html"):
        os.chmod(path, 0o640)
    killed = drafting(OUT / "report.html")  # which is never left
    (killed.__enter__()[1] / "new").mkdir(parents=True)
    written = Folder(OUT, "", True, "png").write(result(), None)
    assert contents().keys() == set(written) and (OUT / "result.npz").is_symlink()
    assert load("volume.npz").setup["env"] == GAUSSIAN
    assert {os.stat(path).st_mode & 0o777 for path in ("volume.npz", OUT / "report.html")} == {
        0o640
    }
