"""Bandit algorithms behind one `act`/`observe` interface. Only the names here are public."""

import typing as _typing

from bandit_agents.adversarial.exp3 import Exp3 as Exp3
from bandit_agents.adversarial.tsallis_inf import TsallisINF as TsallisINF
from bandit_agents.auto.adaptive_ucb import AdaptiveUCB as AdaptiveUCB
from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB as AdaptiveLinUCB
from bandit_agents.auto.contexts.blended import BlendedUCB as BlendedUCB
from bandit_agents.auto.horizon_ucb import HorizonKLUCB as HorizonKLUCB
from bandit_agents.auto.horizon_ucb import HorizonUCB as HorizonUCB
from bandit_agents.auto.picking import auto as auto
from bandit_agents.auto.tracking_ucb import TrackingUCB as TrackingUCB
from bandit_agents.best_arm.elimination import SequentialHalving as SequentialHalving
from bandit_agents.best_arm.elimination import SuccessiveRejects as SuccessiveRejects
from bandit_agents.best_arm.round_robin import RoundRobin as RoundRobin
from bandit_agents.best_arm.top_two import TopTwo as TopTwo
from bandit_agents.best_arm.track_and_stop import TrackAndStop as TrackAndStop
from bandit_agents.changing.discounted import DiscountedThompson as DiscountedThompson
from bandit_agents.changing.discounted import DiscountedUCB as DiscountedUCB
from bandit_agents.changing.glr_kl_ucb import GLRKLUCB as GLRKLUCB
from bandit_agents.changing.kalman import Kalman as Kalman
from bandit_agents.changing.sliding_window import SlidingWindowKLUCB as SlidingWindowKLUCB
from bandit_agents.changing.sliding_window import SlidingWindowUCB as SlidingWindowUCB
from bandit_agents.conformance import check_agent as check_agent
from bandit_agents.contextual.kernel import KernelUCB as KernelUCB
from bandit_agents.contextual.linear import LinearEpsilonGreedy as LinearEpsilonGreedy
from bandit_agents.contextual.linear import LinearThompson as LinearThompson
from bandit_agents.contextual.linear import LinUCB as LinUCB
from bandit_agents.contextual.logistic import LogisticThompson as LogisticThompson
from bandit_agents.contextual.logistic import LogisticUCB as LogisticUCB
from bandit_agents.contextual.square_cb import SquareCB as SquareCB
from bandit_agents.core.base import Agent as Agent
from bandit_agents.core.contextual import ContextualAgent as ContextualAgent
from bandit_agents.core.duelling import DuellingAgent as DuellingAgent
from bandit_agents.core.index import IndexAgent as IndexAgent
from bandit_agents.core.parameters import Parameter as Parameter
from bandit_agents.core.sampling import SamplingAgent as SamplingAgent
from bandit_agents.core.weighting import WeightingAgent as WeightingAgent
from bandit_agents.duelling.double_thompson import DoubleThompson as DoubleThompson
from bandit_agents.duelling.rmed import RMED as RMED
from bandit_agents.duelling.rucb import RUCB as RUCB
from bandit_agents.duelling.uniform import RandomDueller as RandomDueller
from bandit_agents.names import AGENTS as _AGENTS
from bandit_agents.names import make_agent as make_agent
from bandit_agents.numerics.divergence import kl as kl
from bandit_agents.numerics.selection import argmax as argmax
from bandit_agents.sb3.agent import SB3Agent as SB3Agent
from bandit_agents.stationary.bayes_ucb import BayesUCB as BayesUCB
from bandit_agents.stationary.boltzmann import Softmax as Softmax
from bandit_agents.stationary.explore_then_commit import ExploreThenCommit as ExploreThenCommit
from bandit_agents.stationary.gittins import BetaGittins as BetaGittins
from bandit_agents.stationary.gittins import GaussianGittins as GaussianGittins
from bandit_agents.stationary.gradient import GradientBandit as GradientBandit
from bandit_agents.stationary.greedy import EpsilonGreedy as EpsilonGreedy
from bandit_agents.stationary.greedy import Greedy as Greedy
from bandit_agents.stationary.imed import IMED as IMED
from bandit_agents.stationary.kl_ucb import KLUCB as KLUCB
from bandit_agents.stationary.moss import MOSS as MOSS
from bandit_agents.stationary.student import StudentThompson as StudentThompson
from bandit_agents.stationary.successive_elimination import (
    SuccessiveElimination as SuccessiveElimination,
)
from bandit_agents.stationary.thompson import BetaThompson as BetaThompson
from bandit_agents.stationary.thompson import GaussianThompson as GaussianThompson
from bandit_agents.stationary.ucb import UCB1 as UCB1
from bandit_agents.stationary.ucb import UCBTuned as UCBTuned
from bandit_agents.stationary.uniform import RandomAgent as RandomAgent

# A class in a folder's table is public by that row alone; an import above also gives it a type.
globals().update({factory.__name__: factory for factory in _AGENTS.values()})
__all__ = [name for name, value in globals().items() if callable(value) and name[0] != "_"]
__all__ += ["Chooser"]

if _typing.TYPE_CHECKING:
    from bandit_agents.serving.chooser import Chooser as Chooser
else:

    def __getattr__(name: str) -> type:
        """`Chooser` needs pandas, so it loads on first use."""
        if name != "Chooser":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from bandit_agents.serving.chooser import Chooser

        return Chooser

    def __dir__() -> list[str]:
        return [*globals(), "Chooser"]
