"""The Gymnasium shell around every reward model."""

import copy
from collections.abc import Sequence
from typing import Any, cast

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike, NDArray

from bandit_common import checks
from gym_bandits.envs import assembly, own_model, rendering
from gym_bandits.envs.arms import Arms
from gym_bandits.envs.contextual import ContextualArms
from gym_bandits.envs.dealer import Dealer
from gym_bandits.envs.models.bernoulli import BernoulliArms
from gym_bandits.envs.models.gaussian import GaussianArms
from gym_bandits.envs.models.payout import PayoutArms
from gym_bandits.envs.sharing import ReadOnly, copy_state

Observation = NDArray[np.float32]

# Apart from the noise and from agents, whatever their seeds.
_PROBLEM_STREAM, _CONTEXT_STREAM = (2,), (7,)


def problem_generator(seed: int) -> np.random.Generator:
    return _generator(seed, _PROBLEM_STREAM)


def _generator(seed: int | None, stream: tuple[int]) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=stream)))


class BanditEnv(gym.Env[Observation, Any]):
    """A bandit. Build one with `gymnasium.make` and an id, or from a subclass of `Arms`.

    Action space: `Discrete(k)`, the arm to pull; for duels and slates, a `MultiDiscrete` of arms.
    Observation: the context, or `[1.0]` if the model has none.
    Reward: drawn by the reward model.
    Info: `regret` (the best mean minus the pulled arm's) and `optimal`, as of the pull. Where
    arms come and go, `action_mask` is for the next one. Slates add `outcomes` and `seen`.
    Episode end: by the id's time limit, or after each pull with `single_pull`.

    Args:
        model: A subclass of `Arms`, or a built-in one's name. Its arguments follow as keywords.
        k: The number of arms: 10, unless `means` or the model says otherwise.
        means: The arms' means at the start, in place of random ones.
        problem_seed: Chooses the problem: the means, and how they change.
        resample: Draw a new problem at every reset, from the reset seed.
        awake: The chance that each arm is available at each step. By default there is no mask.
        arm_names: Names for rendering and reports.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        model: str | type[Arms] = "gaussian",
        *,
        k: int | None = None,
        means: ArrayLike | None = None,
        problem_seed: int = 0,
        resample: bool = False,
        render_mode: str | None = None,
        arm_names: Sequence[str] | None = None,
        single_pull: bool = False,
        **arguments: Any,
    ) -> None:
        if single_pull and "bandits" in arguments:
            if k is not None:
                raise ValueError("bandits is another name for k, so give only one of them")
            k = checks.integer("bandits", arguments.pop("bandits"), 1, checks.MAX_ARMS)
        if render_mode is not None:
            checks.one_of("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode, self.single_pull = render_mode, bool(single_pull)
        self.resample = checks.flag("resample", resample)
        self.problem_seed = checks.integer("problem_seed", problem_seed, 0, 2**64 - 1)
        self._arms = arms = assembly.build(model, k, means, arguments)
        self.k = arms.k
        if resample and arms.given:
            raise ValueError(
                "resample=True draws a new problem, so it cannot go with a given one "
                "(means, schedule, preferences or strengths)"
            )
        self.arm_names = None if arm_names is None else tuple(map(str, arm_names))
        if self.arm_names is not None and len(self.arm_names) != self.k:
            raise ValueError(f"{len(self.arm_names)} arm_names do not match the {self.k} arms")
        self.reach = None if own_model.is_built_in(type(arms)) else own_model.try_out(arms).reach
        self.kind = kind = arms.problem_kind()
        self.metadata = self.metadata | {"has_contexts": kind.has_contexts}  # for wrappers
        self.action_space = kind.action_space()
        low, high = arms.context_range if isinstance(arms, ContextualArms) else (0, 1)
        self.observation_space = gym.spaces.Box(low, high, kind.shape, np.float32)
        self._rounds_differ = kind.has_contexts or kind.masks
        self._is_plain = kind.has_one_best_arm
        self._fresh = copy.deepcopy(arms)
        self._pinned = False
        self._dealer: Dealer | None = None
        self._context_rng = _generator(self.np_random_seed, _CONTEXT_STREAM)
        self.start_problem(problem_generator(self.problem_seed))

    @property
    def arms(self) -> Arms:
        """The reward model as it is now, read-only."""
        return cast(Arms, ReadOnly(self._arms))

    @property
    def means(self) -> NDArray[np.float64]:
        """A copy of the current means."""
        return self._arms.means.copy()

    @property
    def p_dist(self) -> Any:
        """Each arm's chance of paying, as in the gym-bandits package."""
        return chances_and_payouts(self._arms)[0]

    @property
    def r_dist(self) -> Any:
        """What each arm pays, a number or [mean, std], as in the gym-bandits package."""
        return chances_and_payouts(self._arms)[1]

    def fresh_arms(self) -> Arms:
        """Return a copy of the reward model as its `__init__` left it, with spare generators."""
        arms = copy.deepcopy(self._fresh)
        arms.rng, arms.noise, arms.context_rng = map(problem_generator, range(3))
        return arms

    def pin(
        self,
        problem: np.random.Generator,
        noise: np.random.Generator,
        contexts: np.random.Generator,
    ) -> None:
        """Start a problem on these streams, which every later reset carries on."""
        self.np_random, self._context_rng, self._pinned = noise, contexts, True
        self._dealer = None
        self.start_problem(problem)

    def join(self, first: "BanditEnv") -> None:
        """Play one run with `first`, both pinned: a pull on either moves the problem on."""
        self.np_random = first.np_random
        if self._rounds_differ:
            self._dealer = first._dealer = first._dealer or Dealer(first._arms)
            self._next_round()
        else:
            self._arms = first._arms

    def start_problem(self, rng: np.random.Generator) -> None:
        """Go to step 0 of the problem that `rng` draws."""
        arms = self._arms
        copy_state(self._fresh, arms, {})
        arms.rng, arms.noise, arms.context_rng = rng, self.np_random, self._context_rng
        arms.start()
        self._pulls = [0] * self.k
        self._next_round()

    def _next_round(self) -> None:
        if self._dealer:
            self._dealer.catch_up(self._arms)
        context, self._available = self._arms.next_round()
        self._observation, self._shown_by_reset = context.astype(np.float32), False

    def action_masks(self) -> NDArray[np.bool_]:
        """Return which actions are available, in the form that sb3-contrib's MaskablePPO takes."""
        available = np.ones(self.k, np.bool_) if self._available is None else self._available
        mask: NDArray[np.bool_] = self.kind.action_mask(available)
        return mask

    def _mask_info(self) -> dict[str, Any]:
        return {} if self._available is None else {"action_mask": self._available.astype(np.int8)}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if options:
            raise ValueError(
                f"reset takes no options, but got {options!r:.100}. "
                "Give means and other arguments when you make the environment."
            )
        seed = None if seed is None else checks.integer("seed", seed, 0, 2**128)
        if not self._pinned:
            super().reset(seed=seed)
            if seed is not None and self._rounds_differ:
                self._context_rng = _generator(seed, _CONTEXT_STREAM)
            if self.resample:
                self.start_problem(problem_generator(int(self.np_random.integers(2**63))))
            elif seed is not None:
                # Only when seeded: rewinding at an auto-reset would hide a jump in drifting means.
                self.start_problem(problem_generator(self.problem_seed))
            elif self._rounds_differ and self._shown_by_reset:
                self._next_round()
        self._shown_by_reset = True
        return self._observation.copy(), self._mask_info()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if type(action) is not int or not 0 <= action < self.k or not self._is_plain:
            action = self.kind.checked(action)
        arms = self._arms
        arms.noise = self._np_random  # type: ignore[assignment]  # which users may replace
        reward, regret = arms.step(action)
        info = {"regret": regret, "optimal": not regret}
        if self._is_plain:
            self._pulls[action] += 1
        else:
            for arm in [action] if type(action) is int else action:
                self._pulls[arm] += 1
            info |= self.kind.info(arms)
            if self._rounds_differ:
                self._next_round()
            info |= self._mask_info()
        return self._observation.copy(), reward, self.single_pull, False, info

    def render(self) -> Any:
        """Show each arm's mean, and its pulls since the problem started."""
        if self.render_mode is None:
            return None
        draw = rendering.text if self.render_mode == "ansi" else rendering.image
        return draw(self.arm_names, self._arms.means, self._pulls)


def chances_and_payouts(arms: Arms) -> tuple[Any, Any]:
    """Return the arms as the gym-bandits package shows them, with lists where it has lists."""
    ones = np.ones(arms.k)
    if isinstance(arms, GaussianArms):
        return ones, np.column_stack([arms.means, ones * arms.noise_stds]).tolist()
    if isinstance(arms, PayoutArms):
        return arms.chances.copy(), arms.payouts.copy()
    if isinstance(arms, BernoulliArms):
        return (arms.means.tolist(), ones.tolist()) if arms.given else (arms.means.copy(), ones)
    raise AttributeError(f"{type(arms).__name__} has no p_dist or r_dist; read means")
