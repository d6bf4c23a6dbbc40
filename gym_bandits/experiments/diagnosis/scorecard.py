"""`diagnose`: a score, a verdict and a hint for each probe."""

from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from bandit_common import checks
from gym_bandits.engines.contenders import label_of
from gym_bandits.engines.learners.learner import Learner
from gym_bandits.engines.learners.sb3 import SB3Learner
from gym_bandits.engines.workers import dispatch
from gym_bandits.experiments.diagnosis.hints import hint
from gym_bandits.experiments.diagnosis.probes import PROBES, Setting
from gym_bandits.experiments.diagnosis.trials import PASS_MARK, Bench, Finding

if TYPE_CHECKING:
    import pandas as pd

MAX_ARMS = 20  # of a built agent

_ARMS, _STEPS_FOR_EACH_ARM = 5, 400
_FEWEST_STEPS = 100
_LENGTHS = (1, 4, 16)  # times the first
_NEARLY = PASS_MARK / 2


def diagnose(
    learner: Any,
    *,
    probes: str | Iterable[str] | None = None,
    one_step: bool = False,
    steps: int | None = None,
    runs: int = 2,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """Try a learner on small problems that each expose few kinds of fault.

    Return a row for each probe, with a `score`, whether it `passed`, whether it is `required` or
    only a trait, the `pulls` in its longest runs, and for a failure a `hint` at the usual causes.
    The score is 1 for taking only the best action in the last quarter of each run, and 0 for doing
    no better than chance. It takes 0.6 to pass.

    Args:
        learner: A `Learner`, or any other entry of `compare`: a spec, a class or an agent.
        probes: The probes to play, which are then all required. By default, the required "learns",
            "observations", "delay" and "termination", and the traits "truncation", "credit",
            "noise", "offset", "scale", "exploration" and "change".
        one_step: Leave out the four whose problems have a future, as for agents and our presets.
        steps: Fix the pulls in a run. By default they are 2,000, or 400 for each arm of a built
            agent; and then 4 and 16 times as many, where the learner fails.
        runs: The seeds for each of a probe's problems; `offset` takes twice and `noise` three
            times as many. Longer runs are fewer.
        workers: The number of processes for a slow learner; all cores by default.

    >>> diagnose("greedy", probes=["learns", "exploration"], steps=500)["passed"].to_dict()
    {'learns': True, 'exploration': False}
    """
    import pandas as pd

    names = _named(probes, checks.flag("one_step", one_step))
    runs = checks.integer("runs", runs, 1, checks.MAX_RUNS // 3)
    workers = dispatch.all_cores() if workers is None else workers
    workers = checks.integer("workers", workers, 1, dispatch.MAX_WORKERS)
    setting = _setting_for(learner, steps)
    lengths = [setting.steps * times for times in (_LENGTHS if steps is None else [1])]
    with dispatch.progress_bar(len(names), 0, progress, "probes") as bar:
        bench = Bench(learner, setting, runs, seed)
        if probes is None and not _has_a_future(bench.built):
            names = [name for name in names if not PROBES[name].has_future]
            bar.total = len(names)
        findings = bench.examine_all({"learns": lengths} if "learns" in names else {}, 1, bar)
        if (basic := findings.get("learns")) and not basic.passed:
            lengths = lengths[:1]  # it has had its time
        rest = {
            name: lengths if probes is not None else _worthwhile(name, lengths, findings["learns"])
            for name in names
            if name != "learns"
        }
        findings |= bench.examine_all(rest, workers, bar)
        examine = cache(partial(bench.examine, lengths=lengths))
        rows: dict[str, dict[str, Any]] = {
            name: {
                "score": max(0.0, findings[name].score),
                "passed": findings[name].passed,
                "required": probes is not None or PROBES[name].required,
                "pulls": findings[name].pulls,
                "hint": "" if findings[name].passed else hint(name, findings, examine),
            }
            for name in names
        }
    for row in rows.values():
        if _NEARLY <= row["score"] < PASS_MARK and row["pulls"] < lengths[-1]:
            row["hint"] += " It may only be slow: name this probe to give it longer runs."
    report = pd.DataFrame.from_dict(rows, orient="index").rename_axis("probe")
    report.attrs = {"learner": label_of(learner), "pass_mark": PASS_MARK}
    report.attrs |= {"steps": setting.steps, "runs": runs, "seed": int(seed)}
    report.attrs["negative_rewards"] = bench.setting.bounds[0] < 0
    remarks = {f"It {remark}" for found in findings.values() for remark in found.remarks}
    report.attrs["notes"] = sorted(remarks - set(report["hint"]))
    return report


def _named(probes: str | Iterable[str] | None, one_step: bool) -> list[str]:
    allowed = [name for name, probe in PROBES.items() if not (one_step and probe.has_future)]
    asked = list(allowed if probes is None else [probes] if isinstance(probes, str) else probes)
    checks.integer("the number of probes", len(asked), 1, 1_000)
    what = "one-step probe" if one_step else "probe"
    return sorted({checks.one_of(what, name, allowed) for name in asked}, key=allowed.index)


def _worthwhile(name: str, lengths: list[int], learns: Finding) -> list[int]:
    """A trait of one step has many problems, so it gets the longest runs only if `learns` did."""
    is_minor = not (PROBES[name].required or PROBES[name].has_future)
    return lengths[:2] if is_minor and learns.pulls < lengths[-1] else lengths


def _has_a_future(built: object) -> bool:
    is_preset = isinstance(built, SB3Learner) and built.is_for_bandits
    return isinstance(built, Learner) and not is_preset


def _setting_for(learner: Any, steps: int | None) -> Setting:
    built = None if isinstance(learner, type) else learner
    k = checks.integer("the agent's number of arms", getattr(built, "k", _ARMS), 2, MAX_ARMS)
    steps = k * _STEPS_FOR_EACH_ARM if steps is None else steps
    steps = checks.integer("steps", steps, _FEWEST_STEPS, checks.MAX_STEPS)
    return Setting(k, getattr(built, "d", None), steps)
