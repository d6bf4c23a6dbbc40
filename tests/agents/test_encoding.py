"""From fields to features."""

import dataclasses
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bandit_agents.serving.encoding import Encoding
from bandit_agents.serving.rows import one_row, read


def streamed(encoding, contexts):
    for context in contexts:
        encoding = encoding.after(one_row(context, encoding.sorts))
    return encoding


def features(encoding, context):
    x = encoding.encode(one_row(context, encoding.sorts))[0]
    return {name: value for name, value in zip(encoding.names, x, strict=True) if value}


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.text("abB1", min_size=1, max_size=2), st.integers(-9, 9)), min_size=1))
def test_a_table_without_gaps_is_encoded_as_pandas_does(cells):
    frame = pd.DataFrame(cells, columns=["word", "n"])[["n", "word"]]
    encoding, expected = Encoding().after(rows := read(frame, {})), pd.get_dummies(frame)
    assert encoding.names == list(expected)
    assert encoding.encode(rows).tolist() == expected.to_numpy(float).tolist()


def test_every_form_of_a_row_has_the_same_features():
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None, 5], "Int64"),
            "on": pd.array([True, False, None], "boolean"),
            "zip": pd.Categorical([10, 20, None]),
            "city": pd.array([" Oslo", None, "oslo"], "string"),
            "price": [Decimal("1.5"), Decimal(2), None],
            "band": pd.cut([1, 2, 2], [0, 1, 2]),
        }
    )
    encoding = Encoding().after(read(frame, {}))
    expected = [
        {"n": 1, "on": 1, "zip_10": 1, "city_Oslo": 1, "price": 1.5, "band_(0, 1]": 1},
        {"n": 3, "n_": 1, "zip_20": 1, "city_": 1, "price": 2, "band_(1, 2]": 1},
    ]
    for i, tuple_ in enumerate(frame[:2].itertuples(index=False)):
        for row in (frame.iloc[i], frame.iloc[[i], ::-1], frame.to_dict("records")[i], tuple_):
            assert features(encoding, row) == expected[i]
    assert features(encoding, {"zip": 10.0, "n": ""}) == features(encoding, {"zip": "10"})


def test_ids_take_a_bounded_memory_and_hide_no_value_that_recurs():
    def size(encoding):
        return len(json.dumps(dataclasses.asdict(encoding)))

    early = streamed(Encoding(few=10), ({"id": f"u{i}"} for i in range(1_100)))
    late = streamed(early, ({"id": f"v{i}" if i % 300 else "robot"} for i in range(1_100)))
    assert (early.width, late.width) == (10, 11) and size(late) < size(early) + 50
    assert features(late, {"id": "robot"}) == {"id_robot": 1} and not features(late, {"id": "v7"})


def test_values_past_the_limit_share_the_flags_of_the_rarer_half():
    words = [f"w{i}" for i in range(30) for _ in range(40 - i)] + ["once"]
    encoding = Encoding(few=4, most=10).after(read(pd.DataFrame({"x": words}), {}))
    flags = [set(features(encoding, {"x": f"w{i}"})) for i in range(30)]
    assert flags[:10] == [{f"x_w{i}"} for i in range(10)] and encoding.width == 10
    assert all(flags) and set().union(*flags[10:]) <= {f"x_w{i}" for i in range(5, 10)}
    assert not features(encoding, {"x": "once"})


def test_a_fixed_width_holds_whatever_comes():
    encoding = streamed(Encoding(), [{"a": None, "b": None, "n": 1}]).reserving(4)
    rows = [{"a": f"w{i % 20}", "b": i, "n": None} for i in range(80)]
    assert streamed(encoding, rows).width == encoding.width


def test_a_huge_code_that_comes_first_drowns_no_later_number():
    encoding = streamed(Encoding(settles=1), [{"x": x} for x in (2**63, 2**63, 10, 12)])
    assert features(encoding, {"x": 16}) == {"x": 3}


def test_units_settle():
    encoding = streamed(Encoding(settles=2), [{"x": x} for x in (10, 14, 1_000)])
    assert features(encoding, {"x": 18}) == {"x": 3}


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame({"x": [1, "?"]}), "'x' holds numbers.*category"),
        (
            pd.DataFrame({"x": [*map(str, range(200)), "?"]}),
            "'x' holds numbers as text, beside '?'",
        ),
        (pd.DataFrame({"x": [[1], [2]]}), "'x' holds \\[1\\]"),
        (pd.DataFrame({"x": [10**400]}, dtype=object), "'x' holds inf"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "two fields"),
        (np.eye(2), "DataFrame or a list"),
    ],
)
def test_bad_tables(frame, message):
    with pytest.raises(ValueError, match=message):
        read(frame, {})
