"""The multiple-play bandit of Komiyama, Honda & Nakagawa, ICML 2015."""

from gym_bandits.envs.models.bernoulli import BernoulliArms
from gym_bandits.envs.slates import SlateArms


class BernoulliSlateArms(BernoulliArms, SlateArms):
    """Means ~ U(0, 1). Each of `size` arms pays 0 or 1, and the reward is their sum."""
