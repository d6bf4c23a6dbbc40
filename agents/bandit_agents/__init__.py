"""Bandit algorithms behind one `act`/`observe` interface. Only the names here are public."""

from bandit_agents.adversarial.exp3 import Exp3
from bandit_agents.adversarial.tsallis_inf import TsallisINF
from bandit_agents.auto.adaptive_ucb import AdaptiveUCB
from bandit_agents.auto.contexts.adaptive import AdaptiveLinUCB
from bandit_agents.auto.horizon_ucb import HorizonKLUCB, HorizonUCB
from bandit_agents.auto.picking import auto
from bandit_agents.auto.tracking_ucb import TrackingUCB
from bandit_agents.best_arm.elimination import SequentialHalving, SuccessiveRejects
from bandit_agents.best_arm.round_robin import RoundRobin
from bandit_agents.best_arm.top_two import TopTwo
from bandit_agents.best_arm.track_and_stop import TrackAndStop
from bandit_agents.changing.discounted import DiscountedThompson, DiscountedUCB
from bandit_agents.changing.glr_kl_ucb import GLRKLUCB
from bandit_agents.changing.kalman import Kalman
from bandit_agents.changing.sliding_window import SlidingWindowKLUCB, SlidingWindowUCB
from bandit_agents.conformance import check_agent
from bandit_agents.contextual.linear import LinearEpsilonGreedy, LinearThompson, LinUCB
from bandit_agents.contextual.logistic import LogisticThompson, LogisticUCB
from bandit_agents.contextual.square_cb import SquareCB
from bandit_agents.core.base import Agent
from bandit_agents.core.contextual import ContextualAgent
from bandit_agents.core.duelling import DuellingAgent
from bandit_agents.core.index import IndexAgent
from bandit_agents.core.parameters import Parameter
from bandit_agents.core.sampling import SamplingAgent
from bandit_agents.duelling.double_thompson import DoubleThompson
from bandit_agents.duelling.rmed import RMED
from bandit_agents.duelling.rucb import RUCB
from bandit_agents.duelling.uniform import RandomDueller
from bandit_agents.names import AGENTS as _AGENTS
from bandit_agents.names import make_agent
from bandit_agents.numerics.divergence import kl
from bandit_agents.numerics.selection import argmax
from bandit_agents.sb3.agent import SB3Agent
from bandit_agents.stationary.bayes_ucb import BayesUCB
from bandit_agents.stationary.beta_thompson import BetaThompson
from bandit_agents.stationary.boltzmann import Softmax
from bandit_agents.stationary.explore_then_commit import ExploreThenCommit
from bandit_agents.stationary.gaussian_thompson import GaussianThompson
from bandit_agents.stationary.gittins import BetaGittins, GaussianGittins
from bandit_agents.stationary.gradient import GradientBandit
from bandit_agents.stationary.greedy import EpsilonGreedy, Greedy
from bandit_agents.stationary.imed import IMED
from bandit_agents.stationary.kl_ucb import KLUCB
from bandit_agents.stationary.moss import MOSS
from bandit_agents.stationary.student import StudentThompson
from bandit_agents.stationary.successive_elimination import SuccessiveElimination
from bandit_agents.stationary.ucb import UCB1, UCBTuned
from bandit_agents.stationary.uniform import RandomAgent

__all__ = [
    "GLRKLUCB",
    "IMED",
    "KLUCB",
    "MOSS",
    "RMED",
    "RUCB",
    "UCB1",
    "AdaptiveLinUCB",
    "AdaptiveUCB",
    "Agent",
    "BayesUCB",
    "BetaGittins",
    "BetaThompson",
    "ContextualAgent",
    "DiscountedThompson",
    "DiscountedUCB",
    "DoubleThompson",
    "DuellingAgent",
    "EpsilonGreedy",
    "Exp3",
    "ExploreThenCommit",
    "GaussianGittins",
    "GaussianThompson",
    "GradientBandit",
    "Greedy",
    "HorizonKLUCB",
    "HorizonUCB",
    "IndexAgent",
    "Kalman",
    "LinUCB",
    "LinearEpsilonGreedy",
    "LinearThompson",
    "LogisticThompson",
    "LogisticUCB",
    "Parameter",
    "RandomAgent",
    "RandomDueller",
    "RoundRobin",
    "SB3Agent",
    "SamplingAgent",
    "SequentialHalving",
    "SlidingWindowKLUCB",
    "SlidingWindowUCB",
    "Softmax",
    "SquareCB",
    "StudentThompson",
    "SuccessiveElimination",
    "SuccessiveRejects",
    "TopTwo",
    "TrackAndStop",
    "TrackingUCB",
    "TsallisINF",
    "UCBTuned",
    "argmax",
    "auto",
    "check_agent",
    "kl",
    "make_agent",
]

# A class in a folder's table is public by that row alone; an import above also gives it a type.
_LISTED = {factory.__name__: factory for factory in _AGENTS.values()}
globals().update(_LISTED)
__all__ += sorted(_LISTED.keys() - set(__all__))
