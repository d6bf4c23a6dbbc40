"""How the time grows with runs, steps, arms and workers."""

from functools import partial

from benchmarks.timing import best_times, ours, table


def scaling() -> None:
    row = table("change from 2,000 runs of 1,000 steps on 10 arms", "× the time")
    base = partial(ours, "epsilon-greedy", runs=2_000, steps=1_000)
    changes = {"10× runs": {"runs": 20_000}, "10× steps": {"steps": 10_000}, "10× arms": {"k": 100}}
    works = [partial(base, **change) for change in changes.values()]
    first, *others, two = best_times(base, *works, partial(base, runs=20_000, workers=2))
    for name, seconds in zip(changes, others, strict=True):
        row(name, f"{seconds / first:.1f}")
    print(f"\nOn 20,000 runs, two workers are {others[0] / two:.2f}× as fast as one.")
