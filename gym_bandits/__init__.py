"""Multi-armed bandits for Gymnasium. Importing this package registers its environments.

Only the names in `__all__` are public. Most load on first use, to keep this import light.
"""

import importlib
from typing import TYPE_CHECKING, Any

from gym_bandits.envs.arms import Arms as Arms
from gym_bandits.envs.contextual import ContextualArms as ContextualArms
from gym_bandits.envs.contextual import FeatureArms as FeatureArms
from gym_bandits.envs.env import BanditEnv as BanditEnv
from gym_bandits.envs.history import HistoryObservation as HistoryObservation
from gym_bandits.envs.slates import CascadeArms as CascadeArms
from gym_bandits.envs.slates import SlateArms as SlateArms
from gym_bandits.envs.table import register as _register

if TYPE_CHECKING:
    from gym_bandits.animation import animate as animate
    from gym_bandits.data.advice.allocation import allocate as allocate
    from gym_bandits.data.advice.environment import env_from_data as env_from_data
    from gym_bandits.data.labelled import env_from_labels as env_from_labels
    from gym_bandits.data.logs.evaluation import evaluate as evaluate
    from gym_bandits.data.logs.replaying import replay as replay
    from gym_bandits.engines.learners.learner import Learner as Learner
    from gym_bandits.engines.learners.sb3 import SB3Learner as SB3Learner
    from gym_bandits.engines.learners.sb3 import sb3_preset as sb3_preset
    from gym_bandits.engines.vector import BanditVectorEnv as BanditVectorEnv
    from gym_bandits.envs.builders import env_from_distributions as env_from_distributions
    from gym_bandits.experiments.comparison import compare as compare
    from gym_bandits.experiments.diagnosis.scorecard import diagnose as diagnose
    from gym_bandits.experiments.grids import scan as scan
    from gym_bandits.experiments.grids import sweep as sweep
    from gym_bandits.experiments.identification import identify as identify
    from gym_bandits.experiments.playing import play as play
    from gym_bandits.report.data_figures import plot_posteriors as plot_posteriors
    from gym_bandits.report.figures import plot as plot
    from gym_bandits.report.page import write_html as write_html
    from gym_bandits.report.scorecard import plot_scorecard as plot_scorecard
    from gym_bandits.results.grids import Scan as Scan
    from gym_bandits.results.grids import Sweep as Sweep
    from gym_bandits.results.identification import Identification as Identification
    from gym_bandits.results.loading import load as load
    from gym_bandits.results.result import AgentResult as AgentResult
    from gym_bandits.results.result import Result as Result
    from gym_bandits.results.yardsticks import bayes_optimal_reward as bayes_optimal_reward
    from gym_bandits.results.yardsticks import lai_robbins as lai_robbins

__version__ = "0.4.0"

_HOMES = {
    "AgentResult": "results.result",
    "BanditVectorEnv": "engines.vector",
    "Identification": "results.identification",
    "Learner": "engines.learners.learner",
    "Result": "results.result",
    "SB3Learner": "engines.learners.sb3",
    "Scan": "results.grids",
    "Sweep": "results.grids",
    "allocate": "data.advice.allocation",
    "animate": "animation",
    "bayes_optimal_reward": "results.yardsticks",
    "compare": "experiments.comparison",
    "diagnose": "experiments.diagnosis.scorecard",
    "env_from_data": "data.advice.environment",
    "env_from_distributions": "envs.builders",
    "env_from_labels": "data.labelled",
    "evaluate": "data.logs.evaluation",
    "identify": "experiments.identification",
    "lai_robbins": "results.yardsticks",
    "load": "results.loading",
    "play": "experiments.playing",
    "plot": "report.figures",
    "plot_posteriors": "report.data_figures",
    "plot_scorecard": "report.scorecard",
    "replay": "data.logs.replaying",
    "sb3_preset": "engines.learners.sb3",
    "scan": "experiments.grids",
    "sweep": "experiments.grids",
    "write_html": "report.page",
}
_ARMS = ("Arms", "CascadeArms", "ContextualArms", "FeatureArms", "SlateArms")
__all__ = [*_ARMS, "BanditEnv", "HistoryObservation", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_register()
