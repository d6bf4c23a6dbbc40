"""Noise drawn ahead for `BanditEnv.step`, where one call to NumPy costs as much as all the rest."""

import numpy as np


class DrawnAhead(list[float]):
    """Stands in for a generator of which only one sampler is called, and gives the same numbers."""

    random = standard_normal = list.pop

    def draw(self, rng: np.random.Generator, sampler: str, n: int) -> None:
        self._rng, self._sampler, self._n, self._state = rng, sampler, n, rng.bit_generator.state
        self[:] = getattr(rng, sampler)(n)[::-1].tolist()

    def put_back(self) -> None:
        """Leave the generator as if it had drawn only the numbers that were used."""
        if self:
            self._rng.bit_generator.state = self._state
            getattr(self._rng, self._sampler)(self._n - len(self))
            self.clear()
