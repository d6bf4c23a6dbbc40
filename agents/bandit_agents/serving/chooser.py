"""`Chooser`: a bandit for arms with names, and for contexts as people have them."""

import copy
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bandit_agents.auto.picking import auto
from bandit_agents.core.base import Agent, Seed
from bandit_agents.core.logs import check_order
from bandit_agents.core.marks import Turn
from bandit_agents.names import parse_spec
from bandit_agents.numerics.selection import Floats, sample
from bandit_agents.serving import agents, rows, storing
from bandit_agents.serving.arms import Arms, Name, listed
from bandit_agents.serving.backlog import Backlog
from bandit_agents.serving.layout import Layout
from bandit_agents.serving.offer import Offer, Question
from bandit_agents.serving.rows import Rows
from bandit_common import checks
from bandit_common.errors import BadArgumentError

Available = Iterable[Name] | None

_BLOCK = 20_000  # rows of a table that are read together


class Chooser:
    """Choose among named arms, in contexts of numbers, text, booleans, categories and gaps.

    A context is a dict, a Series or one row of a DataFrame, or None. The first names the fields.
    A call that is refused changes nothing. Threads may share a chooser: their calls take turns.

    Args:
        arms: Their names. For arms with features, a dict of a row for each name, or a DataFrame
            whose index has the names.
        agent: A spec such as "linucb:alpha=2", a class, or an agent, which is copied.
        explore: The share of decisions that is spread evenly over the available arms, so that the
            log can score other policies.

    >>> chooser = Chooser(["tea", "ice"], seed=0)
    >>> for month in ["Jan", "Jul"] * 30:
    ...     arm, chance = chooser.decide({"month": month})
    ...     chooser.observe(arm, (arm == "ice") == (month == "Jul"), {"month": month})
    >>> chooser.recommend({"month": "Jan"}), chooser.recommend({"month": "Jul"})
    ('tea', 'ice')
    """

    def __init__(
        self, arms: Any, agent: Any = "auto", explore: float = 0.05, seed: Seed = None
    ) -> None:
        self._lock, self.explore = Turn(), explore
        features = None
        if isinstance(arms, pd.DataFrame):
            arms, features = arms.index, rows.read(arms, {})
        elif isinstance(arms, Mapping):
            arms, features = list(arms), rows.read(list(arms.values()), {})
        self._arms = Arms(listed(arms, "arms"))
        k = checks.integer("the number of arms", len(self._arms.names), 1, checks.MAX_ARMS)
        agent = "auto" if agent is auto else agent
        # It picks again if contexts come.
        self._auto = agent if isinstance(agent, str) and parse_spec(agent)[0] == "auto" else None
        self._backlog = Backlog()
        self._layout = Layout()
        if features is None or not features.columns:
            self._agent = agents.built(agent, k, seed, d=None if self._auto else 1)
        else:
            self._agent = agents.built(agent, k, seed)
            agents.check_use(self._agent, has_contexts=False, has_features=True)
            vars(self._agent)["_context_dimensions"] = 2  # which one arm's row would not show
            layout = Layout.of_arms(features, self._agent)
            self._layout, self._agent = self._sized(layout, self._agent)

    @property
    def arms(self) -> list[Name]:
        """The names of the arms that are not retired."""
        with self._lock:
            return [n for arm, n in enumerate(self._arms.names) if arm not in self._arms.retired]

    @property
    def agent(self) -> Agent:
        """The present agent, to look at. It may be replaced as features are added."""
        return self._agent

    @property
    def explore(self) -> float:
        """The share of decisions that is spread evenly. It can be set."""
        return self._explore

    @explore.setter
    def explore(self, share: float) -> None:
        with self._lock:
            self._explore = checks.number("explore", share, 0, 1)

    def __repr__(self) -> str:
        return f"Chooser({self.arms!r:.200}, agent={self._agent!r}, explore={self.explore:g})"

    # Serving.

    def decide(self, context: Any = None, available: Available = None) -> tuple[Name, float]:
        """Return an arm and the chance that it had. Log both, with the context.

        If the agent's rule has no formula for its chances, it is asked once, and the chance is
        that given its answer. A log of those scores other policies without bias too.
        """
        with self._lock:
            offer, x = self._round(context, available)
            chances = self._mixed(offer.chances_to_draw_from(x))
            is_sure = np.count_nonzero(chances) == 1  # so it draws only where its agent would
            place = int(chances.argmax()) if is_sure else sample(chances, offer.agent.rng)
            self._layout, self._agent = offer.layout, offer.agent
            self._backlog.add(bare=context is None)
            return self._arms.names[offer.arms[place]], min(float(chances[place]), 1.0)

    def rank(
        self, context: Any = None, n: int | None = None, available: Available = None
    ) -> list[Name]:
        """Return all arms or up to n, best first. It explores as the agent does, and no more."""
        with self._lock:
            if isinstance(context, int):
                raise BadArgumentError(f"rank's first argument is the context; pass n={context}")
            offer, x = self._round(context, available)
            most = checks.MAX_ARMS if n is None else checks.integer("n", n, 1, checks.MAX_ARMS)
            slate = offer.rank(x, min(most, len(offer.arms)))
            self._layout, self._agent = offer.layout, offer.agent
            self._backlog.add(bare=len(slate) * (context is None))
            return [self._arms.names[arm] for arm in slate]

    def observe(
        self, arm: Name, reward: float, context: Any = None, probability: float | None = None
    ) -> None:
        """Report what an arm paid, at any time and in any order, with its decision's context."""
        with self._lock:
            number = self._arms.number_of(arm)
            if context is None and not self._backlog.bare:
                self._refuse_lost_contexts("pass the context of the decision, or {} if it had none")
            row = rows.one_row(context, self._layout.context.sorts)
            layout, agent = self._meeting(row, pulls=[number])
            (action,), (obs,) = layout.rewarded(layout.context.encode(row), [number], agent.t)
            more: dict[str, Any] = {"obs": obs} if agent._needs_context else {}
            more |= {} if probability is None else {"probability": probability}
            agent.observe(action, reward, **more)
            self._keep(layout, agent, 1, is_bare=context is None)

    def fit(self, arms: Any, rewards: Any, contexts: Any = None, probabilities: Any = None) -> Self:
        """Observe each row of a log, or none if one is bad. `contexts` is a DataFrame or a list."""
        with self._lock:
            check_order(arms, rewards, contexts, probabilities)
            pulls = self._arms.numbers_of(arms, "arms")
            if contexts is None:
                self._refuse_lost_contexts("pass the log's contexts")
            table = Rows(len(pulls), {})
            table = table if contexts is None else rows.read(contexts, self._layout.context.sorts)
            if table.size != len(pulls):
                raise BadArgumentError(f"there are {len(pulls):,} arms and {table.size:,} contexts")
            layout, agent = self._meeting(table, pulls)
            actions, shown = layout.rewarded(layout.context.encode(table), pulls, agent.t)
            shown = shown if agent._needs_context else None
            agent = copy.deepcopy(agent).fit(actions, rewards, shown, probabilities)
            self._keep(layout, agent, len(pulls), is_bare=contexts is None)
            return self

    # Asking, which changes nothing.

    def recommend(self, context: Any = None, available: Available = None) -> Any:
        """Return the arm that seems best, or for a DataFrame a Series of them."""
        scores = self._for_each(context, available, Offer.estimates)
        best = scores.columns.to_numpy(object)[scores.to_numpy().argmax(axis=1)]
        return pd.Series(list(best), scores.index) if isinstance(context, pd.DataFrame) else best[0]

    def estimates(self, context: Any = None, available: Available = None) -> Any:
        """Return the agent's estimate for each arm, or NaN where it has none.

        That is a Series, or for a DataFrame one with a column for each arm.
        """
        scores = self._for_each(context, available, Offer.estimates).replace(-np.inf, np.nan)
        return _as_asked(scores, context)

    def action_probabilities(self, context: Any = None, available: Available = None) -> Any:
        """Return each arm's chance in `decide`, in the form of `estimates`."""
        return _as_asked(self._mixed(self._for_each(context, available, Offer.chances)), context)

    # Keeping it.

    def add_arm(self, name: Name, features: Any = None) -> None:
        """Add an untried arm, or bring back a retired one. All that was learned is kept."""
        with self._lock:
            layout, agent, arm = self._layout, self._agent, self._arms.find(name)
            if arm is not None and arm not in self._arms.retired:
                raise BadArgumentError(f"there is already an arm named {name!r}", "name")
            row = rows.one_row(features, layout.features.sorts)
            if row.columns and not layout.by_row:
                raise BadArgumentError(
                    f"the other arms have no features, so this one cannot have {[*row.columns]}"
                )
            if layout.by_row and (arm is None or row.columns):
                layout = layout.with_arm(len(self._arms.names) if arm is None else arm, row)
                self._layout, self._agent = self._sized(layout, agent)
            elif arm is None:
                agent.add_arm()
            if arm is None:
                self._arms.add(name)
            else:
                self._arms.retired.remove(arm)

    def retire(self, name: Name) -> None:
        """Never choose this arm again. Its late rewards are still taken."""
        with self._lock:
            self._arms.retired.add(self._arms.number_of(name))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the names, the encoding and the agent to one file."""
        with self._lock:
            storing.save(self, path, overwrite)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], agent: type[Agent] = Agent, **supplied: Any
    ) -> Self:
        """Read a saved chooser. Give the class of an agent of your own, and what its load needs."""
        return storing.load(cls, path, agent, supplied)

    # From rows to numbers. Nothing changes until the caller keeps the layout and the agent.

    def _meeting(self, table: Rows, pulls: list[int] | None = None) -> tuple[Layout, Agent]:
        """Return a layout and an agent for these contexts, which teach it if they were rewarded."""
        layout, agent = self._layout, self._agent
        if layout.context.fields or not table.columns:
            learn = layout.context.after if pulls else layout.context.knowing
            layout = replace(layout, context=learn(table))
        else:
            agent = agents.for_contexts(agent, self._auto, [*table.columns], layout.by_row)
            layout = layout.with_fields(table, agent)
        return self._sized(layout.after_pulls(pulls or []), agent)

    def _sized(self, layout: Layout, agent: Agent) -> tuple[Layout, Agent]:
        return layout, agents.resized(agent, self._layout.widths, layout.widths)

    def _round(self, context: Any, available: Available) -> tuple[Offer, Floats]:
        offer, contexts = self._offer(rows.one_row(context, self._layout.context.sorts), available)
        return offer, contexts[0]

    def _offer(self, table: Rows, available: Available) -> tuple[Offer, Floats]:
        offer = Offer(*self._meeting(table), self._arms.on_offer(available))
        return offer, offer.layout.context.encode(table)

    def _for_each(self, context: Any, available: Available, ask: Question) -> pd.DataFrame:
        """A table is put to a copy, so that it holds up no other thread, and each row only once."""
        if not isinstance(context, pd.DataFrame):
            with self._lock:
                offer, x = self._round(context, available)
                return pd.DataFrame(ask(offer, x[None]), columns=self._names(offer))
        twin, answers = self._copy(), []
        available = None if available is None else listed(available, "available")
        for start in range(0, len(context) or 1, _BLOCK):
            block = rows.read(context.iloc[start : start + _BLOCK], twin._layout.context.sorts)
            offer, contexts = twin._offer(block, available)
            distinct, which = np.unique(contexts, axis=0, return_inverse=True)
            answers += [ask(offer, distinct)[which.ravel()]] if block.size else []
        return pd.DataFrame(
            np.vstack(answers) if answers else 0.0, context.index, twin._names(offer)
        )

    def _names(self, offer: Offer) -> "pd.Index[Any]":
        return pd.Index([self._arms.names[arm] for arm in offer.arms], dtype=object)

    def _copy(self) -> Self:
        with self._lock:
            return copy.deepcopy(self)

    def _keep(self, layout: Layout, agent: Agent, rewards: int, is_bare: bool) -> None:
        self._layout, self._agent = layout, agent
        self._backlog.settle(rewards, is_bare)
        if self._auto:
            self._backlog.tell(agent, self._auto)

    def _mixed(self, own: Any) -> Any:
        return (1 - self.explore) * own + self.explore / own.shape[-1]

    def _refuse_lost_contexts(self, remedy: str) -> None:
        if fields := list(self._layout.context.fields):
            raise BadArgumentError(f"this chooser has the fields {fields!r:.200}; {remedy}")


def _as_asked(table: pd.DataFrame, context: Any) -> Any:
    return table if isinstance(context, pd.DataFrame) else table.iloc[0].rename(None)
