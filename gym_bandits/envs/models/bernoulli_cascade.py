"""The cascading bandit of Kveton, Szepesvári, Wen & Ashkan, ICML 2015."""

from gym_bandits.envs.models.bernoulli import BernoulliArms
from gym_bandits.envs.slates import CascadeArms


class BernoulliCascadeArms(BernoulliArms, CascadeArms):
    """Means ~ U(0, 1). `size` arms are tried in turn until one pays 1, which is the reward."""
