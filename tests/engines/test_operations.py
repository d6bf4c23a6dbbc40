"""Each operation of checked code against Python and NumPy themselves, to the last bit."""

import math
import warnings
from functools import partial
from types import FunctionType

import numba
import numpy as np
import pytest

from bandit_common.errors import CannotCompileError
from gym_bandits.engines.compiled import TOLERANCE, kernel, self_test, sfc64, watching
from gym_bandits.engines.compiled.following import Code
from gym_bandits.engines.compiled.operations import sampling
from gym_bandits.engines.compiled.refusing import Refusal, explained
from gym_bandits.engines.loop import new_progress

ARGUMENTS = "x, y, i, j, v, w, n, A, B, T"
PROGRESS = new_progress()
generator = self_test.generator
assert_close = (
    partial(np.testing.assert_allclose, rtol=TOLERANCE)
    if TOLERANCE
    else np.testing.assert_array_equal
)


def outer(words, arguments):
    return inner(generator(words), *arguments)  # noqa: F821


def both_forms(*lines):
    """Return a function with these lines, of which the last is its result, and it compiled."""
    scope = {"np": np, "math": math, "__name__": "example"}
    body = "".join(f"\n    {line}" for line in [*lines[:-1], f"return {lines[-1]}"])
    exec(compile(f"def f(rng, {ARGUMENTS}):{body}", "example.py", "exec"), scope)
    code = Code()
    code.follow(scope["f"])
    entry = FunctionType(outer.__code__, globals() | {"inner": code.resolver(True)(scope["f"])})
    example = np.zeros(sfc64.WORDS, np.uint64), inputs(0)
    try:
        compiled = kernel.entry_point(entry, Code(), example, None)
    except numba.TypingError as error:
        raise explained(error, outer) from error

    def call(rng, *arguments):
        watching.watch(PROGRESS)
        return compiled(sfc64.words_of(rng), arguments)

    return scope["f"], call


def inputs(seed, **chosen):
    rng = np.random.default_rng(seed)
    d = (3, 1, 2, 10, 37, 150)[seed % 6]
    root = rng.normal(size=(d, d))
    made = {
        "x": rng.normal() * 3,
        "y": rng.random() + 0.01,
        "i": int(rng.integers(-50, 50)),
        "j": int(rng.integers(1, 9)),
        "v": rng.normal(size=d),
        "w": rng.random(d) + 0.01,
        "n": rng.integers(0, 5, d),
        "A": root @ root.T + np.eye(d),
        "B": rng.normal(size=(4, d)),
        "T": rng.normal(size=(4, d, d)),
    }
    return tuple((made | chosen).values())


def play(function, seed, **chosen):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return function(np.random.Generator(np.random.SFC64(seed)), *inputs(seed, **chosen))


def assert_agree(expressions, seeds=range(60), before=()):
    rows = [", ".join(expressions[n : n + 20]) for n in range(0, len(expressions), 20)]
    result = "".join(f"({row},), " for row in rows)  # an old Numba cannot read one long tuple
    plain, compiled = both_forms(*before, result)
    for seed in seeds:
        both = (sum(play(function, seed), ()) for function in (plain, compiled))
        for text, wanted, got in zip(expressions, *both, strict=True):
            assert_close(got, wanted, err_msg=f"{text}, seed {seed}")
            assert np.shape(got) == np.shape(wanted), text
            assert np.ndim(wanted) == 0 or np.asarray(got).dtype == np.asarray(wanted).dtype, text


SAME = {
    "numbers": """
        x ** 2; y ** x; y ** 0.5; i ** j; i // j; i % j; i % -j; x // y; x % y; i / j
        i & j; ~i; -i; abs(i); abs(x); round(x); round(i / 2); int(x); math.floor(x)
        math.ceil(x); max(0, x); min(x, y, i); max(math.nan, x); max(x, math.nan); divmod(i, j)
        (x > 0) * y; (x > 0) + i; not x; x < i; float('inf'); i in (1, 2, 3); v[0] / (0 * i)
    """,
    "math": """
        math.log(y); math.log(y, 3); math.log2(y); math.log10(j); math.log1p(y); math.exp(x)
        math.expm1(x); math.sqrt(j); math.sin(x); math.cos(x); math.tan(x); math.tanh(x)
        math.atan(x); math.sinh(x); math.cosh(x); math.asin(y / 2); math.acos(y / 2)
        math.erf(x); math.erfc(x); math.pow(y, i); math.fabs(x); math.isnan(x); math.isfinite(x)
    """,
    "ufuncs": """
        np.exp(x); np.log(j); np.log(x); np.sqrt(x); np.exp(v); np.log(w); np.tanh(v); w ** x
        v ** 2; w ** 0.5; w ** -1; 2.0 ** n; n ** 2; v / n; n // n; n + 1; n * y; -v; abs(v)
        ~(v > 0); np.maximum(n, 1); np.exp(v[::-1]); np.log(A[:, 0]); B * v; B[:, :1] * v
        A + A.T; B.T * 2; (v > 0) & (n == 0); np.where(n > 0, v, np.inf); np.clip(v, 0, 1)
        np.clip(x, 0.1, 0.9); np.floor(v); np.sign(x); v.astype(np.float32) / np.float32(3)
        n.astype(np.int8) * np.int8(100)
    """,
    "sums": """
        v.sum(); np.sum(n); (v > 0).sum(); A.sum(); T.sum(axis=0); T.sum(axis=1); T.sum(-1)
        B.sum(axis=1, keepdims=True); A[:, 0].sum(); v[::-1].sum(); w.prod(); v.mean(); n.mean()
        B.mean(axis=0); v.var(); B.std(axis=1, ddof=1); v.max(); B.min(axis=0); (v / n).min()
        (n == 0).any(); np.all(n); np.cumsum(v); np.count_nonzero(n); sum(v)
        max(v)
    """,
    "order": """
        np.argmax(n); n.argmin(); np.argmax(np.log(v)); v.argmin(); np.argsort(v); np.sort(n)
        np.argsort(n, kind='stable'); np.flatnonzero(n == 0); np.where(n > 1)[0]; v[n > 1]
        B[np.array([2, 0])]; np.searchsorted(np.cumsum(w), y)
    """,
    "making": """
        np.zeros(j); np.ones((j, 2), dtype=int); np.full(j, x); np.zeros_like(n); np.eye(j)
        np.arange(i, j, 2); np.array([1, x]); np.array([v[a] * 2 for a in range(len(v))])
        v.reshape(-1, 1)
        v[:, None]; np.array([B[a] for a in range(4)]); A.flatten(); np.argmax([x, y])
        [x, y].index(max([x, y]))
    """,
    "lists": """
        [0] * j; j * [x]; list(v); list(range(j)); [1, 2, 3][j % 3]; list(n).count(0); j in list(n)
        sum([math.exp(a) for a in v]); sum(list(v)); sum([a > 0 for a in v]); np.mean([i, x, y])
        [a * b for a, b in zip(list(n), w)]; [k * a for k, a in enumerate([i, x], 1)]; list(v)[1:]
        np.argmin([j, x, y]); np.max([j, x]); np.exp([i, y]); [j, y].copy(); min([j, y])
        rng.beta([j, y], [1, 2]); rng.choice(range(2), p=[0, 1.0]); rng.choice([i, j]); any([0, x])
    """,
    "products": """
        v @ w; A @ v; v @ A; B @ A; B.T @ B; B @ B.T; T @ v; v @ T; T @ T; A[:, 0] @ v; n @ n
        np.dot(v, w); B.dot(v); np.dot(v, B.T); np.dot(B, A); np.dot(B.T, B); np.dot(A[:, 0], v)
        np.dot(v, A); np.dot(A, A[:, 0]); np.dot(T[:, 0], v); (B.T * B[:, 0]) @ B
        np.outer(v, w); np.linalg.norm(v); np.linalg.norm(B, axis=1); np.linalg.inv(A)
        np.linalg.inv(T); np.linalg.solve(A, v); np.linalg.solve(A, B.T); np.linalg.cholesky(A)
    """,
    "draws": """
        rng.random(j); rng.integers(j); rng.integers(i, 2**40); rng.integers(1)
        rng.integers(0, j, 3); rng.normal(v, w); rng.normal(size=(2, j)); rng.beta(w * 3, n + 1)
        rng.uniform(x, x + y); rng.choice(j); rng.choice(v); rng.choice(len(w), p=w / w.sum())
        rng.permutation(j); rng.permutation(v); rng.binomial(n, y / 2)
        rng.multivariate_normal(v, A); rng.multivariate_normal(v, A, method='cholesky')
        rng.random()
    """,
}


def split(text):
    return [part.strip() for part in text.strip().replace("\n", ";").split(";")]


@pytest.mark.parametrize("group", SAME)
def test_operations_give_the_very_same_numbers(group):
    assert_agree(split(SAME[group]), range(600 if group in ("numbers", "math") else 24))


def test_every_sampler_draws_what_numpys_does():
    special = {
        "binomial": "j ** 3, y / 1.02",
        "geometric": "y / 1.02",
        "uniform": "x, x + y",
    }
    usual = ["y ** 3 * j * j", "y * j"]
    calls = [
        f"rng.{name}({special.get(name, ', '.join(usual[: len(parameters)]))})"
        for name, parameters in (sampling._REAL | sampling._WHOLE).items()
    ]
    sized = [call.replace(")", ", size=200)").replace("(, ", "(") for call in calls]
    assert_agree([*sized, "rng.beta(1e-300, 1e-300)", "rng.poisson()"], range(0, 600, 6))


def test_the_short_cut_to_a_gamma_draw_never_takes_what_numpy_would_reject():
    plain, compiled = both_forms("rng.standard_gamma(x, 200_000)")
    for shape in [0.0, 0.4, 1.0, 1 + 1e-15, 1.2, 2.0, 7.5, 40.0, 900.0, 1e6, 9e11, 1e15, 1e300]:
        np.testing.assert_array_equal(
            play(compiled, 0, x=shape), play(plain, 0, x=shape), str(shape)
        )


def test_a_list_of_ints_takes_floats_under_any_of_its_names():
    lines = ["a = [0] * j", "b = a", "b[0] = y", "c = [0 for _ in v]", "c[-1] += x"]
    lines += ["d = [1, 2] if i > 0 else [y]", "e = [True] * 2", "e[1] = j", "f = c[:]", "f[0] = 7"]
    assert_agree(["a[0]", "b[-1]", "c[-1]", "d[0]", "e[1]", "f[0]", "c[0]"], range(12), lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["a = [y] * j", "b = a", "b[0] = j"],
        ["a = [y]", "b = a if i else [x]", "b[0] = j"],
        ["a = [y]", "b = a", "b.append(j)"],
        ["a = [b for b, _ in zip([j, y], v)]"],
    ],
)
def test_an_int_in_a_list_of_floats_is_never_forgotten(lines):
    with pytest.raises(Refusal, match="whether a list holds ints"):
        both_forms(*lines, "np.array(a[:1])")


def test_changes_in_place_are_as_if_nothing_overlapped():
    lines = ["v[1:] = v[:-1]", "w[::-1] += w", "A += A.T", "n[0] = x", "B[B[:, 0] > 0] *= 2"]
    lines += ["T[1] -= np.outer(v, w)", "w[n > 2] = 0", "rng.shuffle(n)"]
    assert_agree(["v", "w", "A", "n", "B", "T"], range(12), lines)


def test_a_small_dtype_is_promoted_as_this_numpy_does():
    expression = "n.astype(np.int8) * np.int16(100)"
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        assert_agree([expression], range(3))
    else:
        with pytest.raises(Refusal, match="depends on its value"):
            both_forms(expression)


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("(v[0] > 0) + (x > 0)", "True \\+ True"),
        ("~(x > 0)", "~True"),
        ("np.float32(x) * y", "depends on a number's Python type"),
        ("np.int8(j) + 200", "depends on a number's Python type"),
        ("np.float32(x) < y", "float32"),
        ("np.full(j, max(0, x))", "dtype depends"),
        ("n * max(0, x)", "depends on a number's Python type"),
        ("v[x]", "an index or a size may be float64"),
        ("v[i > 0]", "an index or a size may be bool"),
        ("v[i > 0 or j]", "may be a boolean"),
        ("np.argpartition(v, 1)", "np.argpartition does not compile"),
        ("np.median(v)", "np.median does not compile"),
        ("np.einsum('i,i', v, w)", "np.einsum does not compile"),
        ("round(x, 2)", "round does not compile with 2 arguments"),
        ("math.lgamma(y)", "math.lgamma does not compile"),
        ("A.T.sum()", "rounds in another order"),
        ("np.random.rand()", "another generator"),
        ("print(x)", "print does not compile"),
        ("rng.dirichlet(w)", r"\.dirichlet\(\)"),
        ("sum(a for a in v)", "generator"),
        ("x.sum()", r"\.sum\(\) of float64"),
    ],
)
def test_what_might_differ_is_refused_with_its_line(expression, reason):
    with pytest.raises(Refusal, match=reason) as refused:
        both_forms("pass", expression)
    assert refused.value.sentence().endswith("(example.py, line 3)")


GIVES_UP = split(
    """
    j ** -j; i * 2**62; (j + 2**62) * 2; j ** 64; i // (j - j)
    x / (j - j); x % (y - y); (-y) ** y; 10.0 ** (400 * j); math.sqrt(-y); math.log(j - j)
    math.exp(1000 * j); int(y * math.nan); round(y * math.inf); (2**53 + j) / 3
    2**53 + j > 2.0**53; (2**53 + j if j else y) - 1; (2**52 + j if j else y) * 3; v[len(v)]
    v[-len(v) - 1]; [x][j]; (v + B[:, 0]).sum(); (B @ B).sum(); v[:0].max(); v[:0].argmax()
    len(np.zeros(-j)); (n ** -j)[0]; np.argsort(n * 0)[0]; np.linalg.inv(0 * A).sum()
    np.linalg.cholesky(-A).sum(); rng.normal(0, -y); rng.beta(0, j); rng.poisson(-y)
    rng.binomial(j, 1 + y); rng.integers(j, j); rng.uniform(y, 0); rng.choice(3, p=w)
    np.int8(j + 200); v[v[:2] > 0].sum(); [y, 2**53 + j][1]; [j, y][0] ** -j; [j].index(0)
    [2**53 + j if a else y for a in range(2)][1]; max([x][1:])
    """
)


def test_where_python_would_differ_or_raise_the_code_gives_up_and_names_the_line():
    # A newer Python would copy a shorter ending into both branches, where no int meets a float.
    lines = [
        f"if i == {case + 2}: return float({text}) + 0 + 0" for case, text in enumerate(GIVES_UP)
    ]
    _, compiled = both_forms(*lines, "0.0")
    for case, text in enumerate(GIVES_UP):
        with pytest.raises((CannotCompileError, IndexError)):
            print(text, play(compiled, 0, i=case + 2, j=3))
        assert f"(example.py, line {case + 2})" in str(watching.given_up(KeyError(), PROGRESS)), (
            text
        )


def test_a_variable_that_is_assigned_twice_has_methods():
    assert_agree(["u.sum()"], range(3), ["u = v + 1", "u = u * u"])


def test_a_variable_that_may_be_unset_compiles_and_is_checked():
    plain, compiled = both_forms("for a in range(i): last = a", "last")
    assert play(compiled, 0, i=3) == play(plain, 0, i=3) == 2
    with pytest.raises(CannotCompileError, match="read before it is set"):
        play(compiled, 0, i=0)
