"""Means that are linear in each arm's own features."""

from bandit_common.arrays import Floats, products
from gym_bandits.envs.contextual import FeatureArms
from gym_bandits.envs.models.linear import LinearArms


class LinearFeaturesArms(LinearArms, FeatureArms):
    """Each arm has new features x ~ N(0, I/d); θ ~ N(0, I); reward ~ N(θ·x, noise_std²).

    After every pull, each weight moves by N(0, drift_std²).
    """

    def _weights_shape(self) -> tuple[int, ...]:
        return (self.d,)

    def set_means(self, x: Floats) -> None:
        products(x, self.weights, self.means)
