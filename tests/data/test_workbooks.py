import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from pytest import approx

from gym_bandits import allocate
from gym_bandits.data.reading import workbooks

ROWS = [["arm", "trials", "successes"], ["A", 9_000, 600], ["B", 9_000, 400]]


@pytest.fixture(params=[0, 5_000_000], ids=["large", "small"])
def any_size(request, monkeypatch):
    monkeypatch.setattr(workbooks, "_LARGEST_WITH_LAYOUT", request.param)


def book(rows=ROWS, **cells):
    made = openpyxl.Workbook()
    for row in rows:
        made.active.append(row)
    for place, value in cells.items():
        made.active[place] = value
    return made


def saved(made, change=lambda xml: xml):
    """`change` edits the first sheet's XML."""
    made.save("plain.xlsx")
    with zipfile.ZipFile("plain.xlsx") as source, zipfile.ZipFile("t.xlsx", "w") as target:
        for name in source.namelist():
            text = source.read(name).decode()
            target.writestr(name, change(text) if name.endswith("sheet1.xml") else text)
    return "t.xlsx"


def with_value(value):
    return lambda xml: re.sub(r"</f><v ?/>|</f><v></v>", f"</f><v>{value}</v>", xml)


@pytest.mark.parametrize(
    ("form", "mean"), [("0.0%", 0.5), ('0.0"%"', 0.005), (r"0.0\%", 0.005), ('0.0" %"', 0.005)]
)
def test_a_percentage_is_read_as_it_is_shown(form, mean, any_size):
    made = book(C2=0.5, C3=0.7)
    made.active["C2"].number_format = made.active["C3"].number_format = form
    assert allocate(saved(made))["mean"][0] == approx(mean)


@pytest.mark.parametrize(
    ("cells", "change", "message"),
    [
        ({"C2": "=300*2"}, str, r"row 2: the successes cell holds the formula =300\*2"),
        ({"C2": "=300*2"}, with_value(0), "never calculated"),
        ({"A3": "=D1"}, str, "row 3: the arm cell holds the formula"),
        ({"C3": "#DIV/0!"}, str, "row 3: the successes cell holds the error #DIV/0!"),
        ({"B2": "#N/A"}, str, "the error #N/A"),
        ({}, lambda xml: xml[: len(xml) // 2], "damaged"),
    ],
)
@pytest.mark.parametrize("missing", [None, "zero", "drop"])
def test_a_cell_without_a_value_is_never_filled_in(cells, change, message, missing, any_size):
    with pytest.raises(ValueError, match=message):
        allocate(saved(book(**cells), change), missing=missing)


def test_calculated_formulas_and_unused_faults_are_no_obstacle(any_size):
    assert allocate(saved(book(C2="=300*2"), with_value(600)))["mean"][0] == approx(600 / 9_000)
    made = book(
        [*ROWS, ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]], D1="rate", D2="=C2/B2", D3="#REF!"
    )
    assert allocate(saved(made)).attrs["winner"] == "A"


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_not_read(state, any_size):
    made = book(C3=900)
    shown = made.create_sheet()
    for row in ROWS:
        shown.append(row)
    made.active, made.worksheets[0].sheet_state = 1, state
    assert allocate(saved(made)).attrs["winner"] == "A"


def test_two_sheets_that_hold_a_table_are_refused():
    made = book()
    second = made.create_sheet("Week 2")
    for row in ROWS:
        second.append(row)
    with pytest.raises(ValueError, match="'Week 2' both hold a table"):
        allocate(saved(made))


@pytest.mark.parametrize(("won", "winner"), [(400, "A"), (800, None)])
def test_hidden_rows_matter_if_the_verdict_turns_on_them(won, winner):
    made = book([*ROWS, ["A", 9_000, 590], ["B", 9_000, won]])
    made.active.row_dimensions[4].hidden = made.active.row_dimensions[5].hidden = True
    arms = allocate(saved(made))
    assert (arms.attrs["winner"], arms.attrs["in_doubt"]) == (winner, winner is None)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_is_cut_short(name, share):
    whole = Path(saved(book())).read_bytes()
    Path(name).write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(ValueError, match=name):
        allocate(name)
