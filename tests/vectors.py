"""Playing a vector environment beside its oracle."""

import gymnasium as gym
import numpy as np
import pytest

N = 3
MODES = ["NextStep", "SameStep", "Disabled"][: 3 if hasattr(gym.vector, "AutoresetMode") else 1]
every_mode = pytest.mark.parametrize("mode", MODES)


def pair(env_id, n=N, engine="auto", mode="NextStep", **kwargs):
    """Return the native vector environment, and `SyncVectorEnv`."""
    chosen = {} if mode == "NextStep" else {"autoreset_mode": gym.vector.AutoresetMode(mode)}
    ours = gym.make_vec(env_id, n, engine=engine, **chosen, **kwargs)
    return ours, gym.make_vec(env_id, n, "sync", chosen, disable_env_checker=True, **kwargs)


def holds_objects(value):
    return isinstance(value, np.ndarray) and value.dtype.hasobject


def assert_same(found, expected, ignore=()):
    """Types, dtypes, shapes and keys count too."""
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected.keys() - set(ignore):
            assert_same(found[key], expected[key], ignore)
    elif isinstance(expected, tuple | list) or holds_objects(expected):
        for both in zip(found, expected, strict=True):
            assert_same(*both, ignore)
    else:
        np.testing.assert_array_equal(found, expected, strict=True)


def play_both(ours, oracle, steps, seed=None, ignore=()):
    """Make the same calls on both, after a reset if there is a seed. Return our results."""
    results = []

    def call(method, *args, options=(), **kwargs):
        found, expected = (
            getattr(envs, method)(
                *args, **kwargs, **({"options": dict(options)} if options else {})
            )
            for envs in (ours, oracle)
        )
        assert_same(found, expected, ignore)
        results.append(found)
        return found

    if seed is not None:
        oracle.action_space.seed(seed)
        call("reset", seed=seed)
    is_disabled = getattr(ours.metadata.get("autoreset_mode"), "value", None) == "Disabled"
    for _ in range(steps):
        _, _, terminated, truncated, _ = call("step", oracle.action_space.sample())
        if is_disabled and (done := terminated | truncated).any():
            call("reset", options={"reset_mask": done})
    return results
