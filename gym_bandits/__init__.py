"""Multi-armed bandits for Gymnasium. Importing this package registers its environments.

Only the names in `__all__` are public. Most load on first use, to keep this import light.
"""

import importlib
from typing import TYPE_CHECKING, Any

from gym_bandits.envs.arms import Arms
from gym_bandits.envs.contextual import ContextualArms, FeatureArms
from gym_bandits.envs.env import BanditEnv
from gym_bandits.envs.history import HistoryObservation
from gym_bandits.envs.slates import CascadeArms, SlateArms
from gym_bandits.envs.table import register as _register

if TYPE_CHECKING:
    from gym_bandits.animation import animate
    from gym_bandits.data.advice.allocation import allocate
    from gym_bandits.data.advice.environment import env_from_data
    from gym_bandits.data.logs.evaluation import evaluate
    from gym_bandits.data.logs.replaying import replay
    from gym_bandits.engines.learners.learner import Learner
    from gym_bandits.engines.learners.sb3 import SB3Learner
    from gym_bandits.engines.learners.sb3_presets import sb3_preset
    from gym_bandits.engines.vector import BanditVectorEnv
    from gym_bandits.envs.builders import env_from_distributions, env_from_labels
    from gym_bandits.experiments.comparison import compare
    from gym_bandits.experiments.diagnosis.scorecard import diagnose
    from gym_bandits.experiments.identification import identify
    from gym_bandits.experiments.playing import play
    from gym_bandits.experiments.scans import scan
    from gym_bandits.experiments.sweeps import sweep
    from gym_bandits.report.data_figures import plot_posteriors
    from gym_bandits.report.figures import plot
    from gym_bandits.report.page import write_html
    from gym_bandits.report.scorecard import plot_scorecard
    from gym_bandits.results.identification import Identification
    from gym_bandits.results.loading import load
    from gym_bandits.results.result import AgentResult, Result
    from gym_bandits.results.scan import Scan
    from gym_bandits.results.sweep import Sweep
    from gym_bandits.results.yardsticks import bayes_optimal_reward, lai_robbins

__version__ = "0.4.0"
__all__ = [
    "AgentResult",
    "Arms",
    "BanditEnv",
    "BanditVectorEnv",
    "CascadeArms",
    "ContextualArms",
    "FeatureArms",
    "HistoryObservation",
    "Identification",
    "Learner",
    "Result",
    "SB3Learner",
    "Scan",
    "SlateArms",
    "Sweep",
    "allocate",
    "animate",
    "bayes_optimal_reward",
    "compare",
    "diagnose",
    "env_from_data",
    "env_from_distributions",
    "env_from_labels",
    "evaluate",
    "identify",
    "lai_robbins",
    "load",
    "play",
    "plot",
    "plot_posteriors",
    "plot_scorecard",
    "replay",
    "sb3_preset",
    "scan",
    "sweep",
    "write_html",
]

_HOMES = {
    "AgentResult": "results.result",
    "BanditVectorEnv": "engines.vector",
    "Identification": "results.identification",
    "Learner": "engines.learners.learner",
    "Result": "results.result",
    "SB3Learner": "engines.learners.sb3",
    "Scan": "results.scan",
    "Sweep": "results.sweep",
    "allocate": "data.advice.allocation",
    "animate": "animation",
    "bayes_optimal_reward": "results.yardsticks",
    "compare": "experiments.comparison",
    "diagnose": "experiments.diagnosis.scorecard",
    "env_from_data": "data.advice.environment",
    "env_from_distributions": "envs.builders",
    "env_from_labels": "envs.builders",
    "evaluate": "data.logs.evaluation",
    "identify": "experiments.identification",
    "lai_robbins": "results.yardsticks",
    "load": "results.loading",
    "play": "experiments.playing",
    "plot": "report.figures",
    "plot_posteriors": "report.data_figures",
    "plot_scorecard": "report.scorecard",
    "replay": "data.logs.replaying",
    "sb3_preset": "engines.learners.sb3_presets",
    "scan": "experiments.scans",
    "sweep": "experiments.sweeps",
    "write_html": "report.page",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_register()
