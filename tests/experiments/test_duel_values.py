"""Expected values come from an independent simulator, with its standard errors."""

import numpy as np
from support import DUELLING, assert_mean

from gym_bandits import compare
from gym_bandits.experiments.experiment_file import PRESETS, read_experiment


def test_regret_on_eight_arms():
    result = read_experiment(PRESETS["duels"]).run(runs=150, workers=1)
    expected = {
        "random": (1_750, 0),
        "RUCB": (288, 2),
        "RMED1": (145, 2),
        "Double Thompson": (86, 1),
    }
    for label, values in expected.items():
        assert_mean(result[label].final_regret, *values)


def test_auto_settles_on_a_copeland_winner():
    """Arms 0, 1 and 2 beat each other in a cycle, and each beats arm 3."""
    leads = np.array([[0, 1, -1, 1], [-1, 0, 1, 1], [1, -1, 0, 1], [-1, -1, -1, 0]])
    options = {"steps": 4_000, "score_from": 2_000, "runs": 30, "workers": 1}
    result = compare(
        DUELLING, ["auto", "random"], env_kwargs={"preferences": 0.5 + 0.2 * leads}, **options
    )
    assert_mean(result["random"].final_regret, 2_000 * (2 / 3) / 4)
    assert result["auto"].final_regret.mean() < 0.05 * result["random"].final_regret.mean()
