"""Keeping the finished runs of an experiment, so that it can be resumed."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bandit_common import archive
from gym_bandits import __version__
from gym_bandits.engines.trackers.base import Block, Moments
from gym_bandits.engines.workers.scheduling import FinishedRuns
from gym_bandits.results.formats import setup_1_to_2

_LEAST_PAUSE = 1.0  # seconds between writes
_TOLD_DIFFERENTLY = ("rewards", "noise_std", "wrappers")  # by another release
_RUNS_TO_REPEAT = 8  # or a tenth, which also shows an edit that few runs meet
_PULLS_TO_REPEAT = 200_000  # unless one run has more


def _1_to_2(
    header: archive.Header, arrays: archive.Arrays
) -> tuple[archive.Header, archive.Arrays]:
    """Version 1 kept no fixed-arm regret."""
    setup = setup_1_to_2(header["setup"])
    agents = [
        {"label": label, "agent": agent, "code": code, "rewards_changed": False}
        for (label, agent), code in zip(setup.pop("agents"), setup.pop("agent_code"), strict=True)
    ]
    for added in ("env_code", "changing"):  # not to be compared
        del setup[added]
    steady = setup["env_kwargs"].get("model") not in (None, "drifting", "switching")
    widened = {
        name: np.column_stack([runs, runs[:, 0] if steady else np.full(len(runs), np.nan)])
        for name, runs in arrays.items()
        if name.startswith("per_run")
    }
    return {"release": "0.1.0", "setup": setup, "agents": agents}, {**arrays, **widened}


CHECKPOINT = archive.Format("checkpoint", (_1_to_2,))


class Checkpoint:
    """Resumes if the set-up is the same, and a few stored runs repeat.

    Digests of code play no part, since another version of Python changes them. `notes` says what
    could not be resumed.
    """

    def __init__(
        self, folder: archive.PathLike, setup: dict[str, Any], everyone: Sequence[FinishedRuns]
    ) -> None:
        if Path(folder).is_file():
            raise NotADirectoryError(f"the checkpoint {folder} must be a folder, not a file")
        self.path = Path(folder).absolute() / "checkpoint.npz"  # a script changes the folder
        self.setup, self.everyone = setup, everyone
        players = [each.job.player for each in everyone]
        self.agents = [{"label": each.label, "agent": each.description} for each in players]
        self.notes: list[str] = []
        self._due = 0.0
        if self.path.exists():
            release, stored = archive.read(self.path, {CHECKPOINT: self._matching})
            for finished, block, picks_anew in stored:
                self._resume(finished, block, release, picks_anew)
        self.save()  # a folder that cannot be written should fail now, not in an hour

    def _matching(
        self, header: archive.Header, arrays: archive.Arrays
    ) -> tuple[str, list[tuple[FinishedRuns, Block, bool]]]:
        """Return the release and each agent's runs, or refuse another set-up."""
        same_release = header["release"] == __version__
        unchecked = {"env_code", *(() if same_release else _TOLD_DIFFERENTLY)}
        for key, theirs in header["setup"].items():
            if theirs != self.setup.get(key) and key not in unchecked:
                raise _different(f"its {key} is {theirs!r:.200}, not {self.setup.get(key)!r:.200}")
        labels = [
            [_without_digests(a["label"]) for a in each] for each in (header["agents"], self.agents)
        ]
        if labels[0] != labels[1]:
            raise _different(f"its agents are {labels[0]!r:.200}, not {labels[1]!r:.200}")
        blocks = []
        for i, (stored, finished) in enumerate(zip(header["agents"], self.everyone, strict=True)):
            now = self.agents[i]
            differs = _without_digests(stored["agent"]) != _without_digests(now["agent"])
            if differs and (same_release or not finished.job.player.picked):
                raise _different(f"its agent is {stored['agent']:.200}, not {now['agent']:.200}")
            if (per_run := arrays.get(f"per_run{i}")) is not None:
                moments = Moments(len(per_run), arrays[f"mean{i}"], arrays[f"squares{i}"])
                whole_runs = arrays.get(f"whole_runs{i}", np.zeros(0))
                audit = arrays.get(f"audit{i}", finished.job.testbed.blank_audit())
                block = Block(moments, per_run, whole_runs, audit, stored["rewards_changed"])
                blocks.append((finished, block, differs))
        return header["release"], blocks

    def _resume(self, finished: FinishedRuns, block: Block, release: str, picks_anew: bool) -> None:
        job, label = finished.job, finished.job.player.label
        is_as_named = job.all_ours and self.setup["env_code"] is None  # so the set-up says it all
        if (release == __version__ and is_as_named) or _repeats(finished, block.per_run):
            finished.add(block)
        elif release != __version__ and (job.all_ours or picks_anew):
            self.notes.append(
                f"{label} started afresh, since it acted differently in release {release}, which "
                "made the checkpoint."
            )
        else:
            raise _different(
                f"the code of an agent has changed ({label}), or the environment, or a value that "
                "one of them reads, since the stored runs do not repeat"
            )

    def save(self) -> None:
        started = time.monotonic()
        arrays, agents = {}, []
        for i, (agent, each) in enumerate(zip(self.agents, self.everyone, strict=True)):
            agents.append(agent | {"rewards_changed": each.rewards_changed})
            if each.moments:
                arrays[f"per_run{i}"] = each.per_run[: each.done]
                arrays[f"audit{i}"] = each.audit
                arrays[f"mean{i}"], arrays[f"squares{i}"] = each.moments[1:]
                arrays[f"whole_runs{i}"] = np.array(list(each.whole_runs.values())[: each.done])
        header = {"release": __version__, "setup": self.setup, "agents": agents}
        archive.write(self.path, CHECKPOINT, header, arrays, overwrite=True)
        now = time.monotonic()
        self._due = now + max(_LEAST_PAUSE, 20 * (now - started))

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()


def _repeats(finished: FinishedRuns, per_run: Any) -> bool:
    """Make a few runs again, lest two kinds of run be averaged."""
    job = finished.job
    affordable = max(1, _PULLS_TO_REPEAT // (job.testbed.steps * job.player.cost))
    runs = range(min(len(per_run), max(_RUNS_TO_REPEAT, len(per_run) // 10), affordable))
    stored, block = per_run[: len(runs)], job.run_in_any_engine(runs)
    finished.rewards_changed |= block.rewards_changed
    finished.remarks |= block.remarks
    return bool((np.isclose(stored, block.per_run, rtol=1e-9, atol=0) | np.isnan(stored)).all())


def _without_digests(description: str) -> str:
    return re.sub("#[0-9a-f]{8}", "", description)


def _different(cause: str) -> ValueError:
    return ValueError(
        f"this checkpoint is from a different set-up: {cause}. "
        "Go back to that set-up to resume it, or give this experiment another folder"
    )
