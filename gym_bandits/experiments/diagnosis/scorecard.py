"""`diagnose`: a score, a verdict and a hint for each probe."""

from collections.abc import Iterable
from statistics import fmean
from typing import TYPE_CHECKING, Any

from bandit_common import checks
from gym_bandits.engines.contenders import label_of
from gym_bandits.engines.workers import dispatch
from gym_bandits.experiments.diagnosis.probes import PROBES, Case, Setting
from gym_bandits.experiments.diagnosis.trials import Bench, Outcome

if TYPE_CHECKING:
    import pandas as pd

PASS_MARK = 0.6
MAX_ARMS = 20  # of a built agent

_ARMS, _STEPS_FOR_EACH_ARM = 5, 400
_FEWEST_STEPS = 100


def diagnose(
    learner: Any,
    *,
    probes: str | Iterable[str] | None = None,
    steps: int | None = None,
    runs: int = 2,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """Try a learner on small problems that each expose one kind of fault.

    Return a row for each probe, with a `score`, whether it `passed`, and for a failure a `hint`
    at the usual cause. The score is 1 for pulling only the best arm in the last quarter of each
    run, and 0 for doing no better than chance. It takes 0.6 to pass.

    Args:
        learner: A `Learner`, or any other entry of `compare`: a spec, a class or an agent.
        probes: Some of "learns", "noise", "offset", "scale", "observations", "exploration" and
            "change". All by default.
        steps: The pulls in a run: 2,000, or 400 for each arm of a built agent.
        runs: The seeds for each of a probe's problems; `offset` takes twice and `noise` three
            times as many.
        workers: The number of processes for a slow learner; all cores by default.

    >>> diagnose("greedy", probes=["learns", "exploration"])["passed"].to_dict()
    {'learns': True, 'exploration': False}
    """
    import pandas as pd

    asked = list(PROBES if probes is None else [probes] if isinstance(probes, str) else probes)
    checks.integer("the number of probes", len(asked), 1, 1_000)
    asked = sorted({checks.one_of("probe", name, PROBES) for name in asked}, key=list(PROBES).index)
    runs = checks.integer("runs", runs, 1, checks.MAX_RUNS // 3)
    workers = dispatch.all_cores() if workers is None else workers
    workers = checks.integer("workers", workers, 1, dispatch.MAX_WORKERS)
    bench = Bench(learner, _setting_for(learner, steps), seed)
    setting = bench.setting
    cases = {name: PROBES[name].cases(setting) for name in asked}
    work = [(case, runs * PROBES[name].repeats) for name in asked for case in cases[name]]
    outcomes = iter(bench.play_all(work, workers, progress))
    rows = {name: _row(name, [(case, next(outcomes)) for case in cases[name]]) for name in asked}
    failed = [name for name in asked if not rows[name]["passed"]]
    for name in failed:
        if cause := next((each for each in PROBES[name].needs if each in failed), None):
            rows[name]["hint"] += f" But mend {cause} first, which may be the cause."
    report = pd.DataFrame.from_dict(rows, orient="index").rename_axis("probe")
    report.attrs = {"learner": label_of(learner), "pass_mark": PASS_MARK}
    report.attrs |= {"steps": setting.steps, "runs": runs, "seed": int(seed)}
    report.attrs["negative_rewards"] = setting.bounds[0] < 0
    return report


def _setting_for(learner: Any, steps: int | None) -> Setting:
    built = None if isinstance(learner, type) else learner
    k = checks.integer("the agent's number of arms", getattr(built, "k", _ARMS), 2, MAX_ARMS)
    steps = k * _STEPS_FOR_EACH_ARM if steps is None else steps
    steps = checks.integer("steps", steps, _FEWEST_STEPS, checks.MAX_STEPS)
    return Setting(k, getattr(built, "d", None), steps)


def _row(name: str, played: list[tuple[Case, Outcome]]) -> dict[str, Any]:
    scores = {
        case.condition: fmean(o.score for c, o in played if c.condition == case.condition)
        for case, _ in played
    }
    errors = [outcome.error for _, outcome in played if outcome.error]
    score = 0.0 if errors else max(0.0, min(scores.values()))
    failed = [condition for condition, each in scores.items() if each < PASS_MARK]
    if score >= PASS_MARK:
        return {"score": score, "passed": True, "hint": ""}
    hint = PROBES[name].hint
    if errors:
        hint = f"It ends in an error: {errors[0].rstrip('.')}."
    elif name == "learns":
        hint = _why_it_does_not_learn([outcome for _, outcome in played])
    if 0 < len(failed) < len(scores):
        hint = f"It fails with {', and with '.join(failed)}. {hint}"
    return {"score": score, "passed": False, "hint": hint}


def _why_it_does_not_learn(by_best_arm: list[Outcome]) -> str:
    worst_possible = -1 / (len(by_best_arm) - 1)
    if all(outcome.score < worst_possible / 2 for outcome in by_best_arm):
        return "It avoids the best action, so a sign is probably wrong, in the reward or the loss."
    untaken = frozenset.intersection(*(outcome.untaken for outcome in by_best_arm))
    if untaken:
        return (
            f"It never takes action {' or '.join(map(str, sorted(untaken)))}. Check the size of "
            "its output and the range of its random actions."
        )
    return PROBES["learns"].hint
