import math
import pickle
import random

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from support import assert_mean

from gym_bandits import (
    Arms,
    BanditEnv,
    ContextualArms,
    compare,
    env_from_distributions,
    identify,
    play,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class Poisson(Arms):
    def draw_mean(self, arm):
        return 5 * self.rng.random()

    def pull(self, arm, noise):
        return noise.poisson(self.means[arm])


class Prices(ContextualArms):
    d, reward_range, context_range = 2, (0, 1), (0, 1)

    def draw_context(self, rng):
        return rng.random(2)

    def mean(self, arm, x):
        return x[arm % 2]

    def pull(self, arm, noise):
        return noise.random() < self.means[arm]


def model(base=Poisson, **members):
    return type("Mine", (base,), members)


def started(cls, seed=0, **kwargs):
    env = BanditEnv(cls, **kwargs)
    env.reset(seed=seed)
    return env


def paid(env, steps=30):
    return [env.step(t % env.unwrapped.k)[1] for t in range(steps)]


@pytest.mark.parametrize("cls", [Poisson, Prices])
def test_a_model_is_a_whole_environment(cls):
    gym.register("Mine-v0", BanditEnv, max_episode_steps=50, kwargs={"model": cls, "k": 3})
    env = gym.make("Mine-v0", resample=True)
    del gym.registry["Mine-v0"]
    check_env(env.unwrapped)
    sb3_check_env(env)
    env.reset(seed=0)
    assert {type(reward) for reward in paid(env)} == {float}
    assert paid(pickle.loads(cloudpickle.dumps(env))) == paid(env)


def test_the_streams_are_those_of_a_built_in_model():
    class Gaussian(Arms):
        def draw_mean(self, arm):
            return self.rng.standard_normal()

        def pull(self, arm, noise):
            return self.means[arm] + noise.standard_normal()

    assert paid(started(Gaussian, resample=True)) == paid(started("gaussian", resample=True))


def passing_on(self, k, means, scale=1):
    Arms.__init__(self, k, means)
    self.scales = np.full(self.k, scale)


def with_k(self, k=4, scale=1):
    Arms.__init__(self, k)
    self.scales = np.full(k, scale)


def with_neither(self, scale=1):
    Arms.__init__(self)
    self.scales = np.full(self.k, scale)


def without_super(self, *, scale=1):
    self.scales = np.full(self.k, scale)


def with_keywords(self, scale=1, **rest):
    Arms.__init__(self, **rest)
    self.scales = np.full(self.k, scale)


@pytest.mark.parametrize("init", [passing_on, with_k, with_neither, without_super, with_keywords])
def test_any_form_of_init(init):
    cls = model(__init__=init)
    assert started(cls, k=3, scale=2).arms.scales.tolist() == [2, 2, 2]
    env = started(cls, means=[1, 2])
    assert (env.means.tolist(), env.arms.scales.tolist()) == ([1, 2], [1, 1])
    assert started(cls).k == (4 if init is with_k else 10)


@pytest.mark.parametrize(
    "members",
    [
        {"means": [1, 2, 3]},
        {"__init__": lambda self: Arms.__init__(self, means=[1, 2, 3])},
        {"__init__": lambda self: setattr(self, "means", [1, 2, 3])},
        {"__init__": lambda self: vars(self).update(k=3, means=np.array([1, 2, 3]))},
        {
            "__init__": lambda self: setattr(self, "means", [1, 2, 3]),
            "draw_problem": lambda _: None,
        },
        {"k": 3, "draw_mean": lambda self, arm: arm + 1},
        {"k": 3, "draw_problem": lambda self: setattr(self, "means", np.arange(1.0, 4))},
    ],
)
def test_any_way_to_set_the_means(members):
    env = started(model(Arms, pull=Poisson.pull, **members))
    assert env.means.tolist() == [1, 2, 3] and env.step(0)[4]["regret"] == 2
    assert env.action_space.n == 3


class Rotting(Poisson):
    def pull(self, arm, noise):
        reward = noise.poisson(self.means[arm])
        self.means[arm] *= 0.9
        return reward


class Swapping(Poisson):
    def advance(self):
        self.means = self.means[::-1].copy()


class Late(Poisson):
    """Changes only after the trial's pulls, so that only the runs show it."""

    def __init__(self):
        self.t = 0

    def pull(self, arm, noise):
        self.t += 1
        if self.t == 250:
            self.jump()
        return super().pull(arm, noise)


class LateByMethod(Late):
    def jump(self):
        self.means[2] = 9


def raise_last(arms):
    arms.means[2] = 9


class LateByFunction(Late):
    def jump(self):
        raise_last(self)


class LateByAlias(Late):
    def draw_problem(self):
        self.rates = {"all": self.means}

    def jump(self):
        self.rates["all"][2] = 9


class LateBySlice(Late):
    def jump(self):
        self.means[2:].fill(9)


@pytest.mark.parametrize(
    "cls", [Rotting, Swapping, LateByMethod, LateByFunction, LateByAlias, LateBySlice]
)
def test_regret_follows_any_change_and_a_seed_rewinds_it(cls):
    env = BanditEnv(cls, means=[3, 2, 1])
    for _ in range(2):
        env.reset(seed=0)
        history = []
        for _ in range(300):
            history.append(env.means)
            assert env.step(0)[4]["regret"] == history[-1].max() - history[-1][0]
        assert history[0].tolist() == [3, 2, 1] != history[-1].tolist()
        expected = np.sum(history, axis=0).max() - np.max(history, axis=1).sum()
        assert env.arms.best_fixed_total() == pytest.approx(expected)


def test_a_model_that_says_it_is_steady_never_looks_at_every_arm_in_a_step(monkeypatch):
    env = started(model(changes=False))
    monkeypatch.delattr(Arms, "_move_on")
    assert len(paid(env)) == 30


def test_a_model_that_wrongly_says_it_is_steady_still_has_the_right_regret():
    class Rotting(Arms):
        changes = False

        def pull(self, arm, noise):
            self.means[arm] /= 2
            return 2 * self.means[arm]

    env = BanditEnv(Rotting, means=[4, 3])
    assert [env.step(0)[-1]["regret"] for _ in range(3)] == [0, 1, 2]


def test_a_few_rewards_that_lie_close_together_refuse_no_model():
    class Normal(Arms):
        def pull(self, arm, noise):
            return noise.normal(self.means[arm])

    assert (
        len(play(BanditEnv(Normal, means=np.zeros(200)), "round-robin", 400, seed=0).rewards) == 400
    )


def test_means_that_move_only_late_are_reported_as_changing():
    options = {"env_kwargs": {"means": [3, 2, 1]}, "runs": 2, "engine": "python"}
    result = compare(LateByMethod, ["greedy"], steps=300, **options)
    assert result.setup["changing"] and result.setup["means"] is None
    with pytest.raises(ValueError, match="no one best arm"):
        identify(LateByMethod, ["greedy"], budget=300, **options)


def test_a_start_rewinds_state():
    class Remembering(Poisson):
        def __init__(self, bonus=0):
            self.bonus, self.t, self.log = bonus, 0, []

        def advance(self):
            self.t, self.made_later = self.t + 1, True
            self.log.append(self.bonus)

    env = started(Remembering, bonus=2)
    paid(env)
    fresh = env.fresh_arms()
    env.reset(seed=0)
    for arms in (env.arms, fresh):
        assert (arms.bonus, arms.t, arms.log, hasattr(arms, "made_later")) == (2, 0, [], False)


def test_the_model_is_seen_live_and_cannot_be_edited():
    class Counting(Poisson):
        def __init__(self):
            self.t, self.table = 0, np.zeros(2)

        def advance(self):
            self.t += 1

    env = started(Counting)
    arms = env.arms
    env.step(0)
    assert isinstance(arms, Counting) and arms.t == 1
    edits = (lambda: setattr(arms, "t", 9), arms.advance, lambda: arms.table.fill(9))
    for edit in edits:
        with pytest.raises(ValueError, match="read-only"):
            edit()
    assert (arms.t, arms.table.tolist()) == (1, [0, 0])


@pytest.mark.parametrize("name", ["step", "noise", "rng", "start", "next_round"])
@pytest.mark.parametrize("place", ["class", "__init__", "advance"])
def test_a_name_of_the_base_class_is_refused(name, place):
    body = f"{name} = 1" if place == "class" else f"def {place}(self): self.{name} = 1"
    scope = {"Poisson": Poisson, "__name__": "typed_at_a_prompt"}
    exec(f"class Mine(Poisson):\n    {body}", scope)
    with pytest.raises(ValueError, match=f"Mine sets '{name}'"):
        BanditEnv(scope["Mine"])


def with_a_view(self):
    self.first_two = self.means[:2]


@pytest.mark.parametrize(
    ("cls", "kwargs", "message"),
    [
        (Poisson(3), {}, "the class itself"),
        (model(Arms, draw_mean=Poisson.draw_mean), {}, "needs a method pull"),
        (model(Arms, pull=Poisson.pull), {}, "needs means"),
        (model(ContextualArms, pull=Poisson.pull), {}, "needs a method mean"),
        (model(__init__=lambda self, rate: None), {}, "needs a value for rate"),
        (model(__init__=with_neither), {"scales": 1}, "Did you mean 'scale'"),
        (model(__init__=lambda self: Arms.__init__(self, 3)), {"k": 4}, "sets its own k"),
        (model(__init__=lambda s: Arms.__init__(s, means=[1])), {"means": [2]}, "its own means"),
        (model(__init__=lambda self, k: Arms.__init__(self, 3)), {"k": 4}, "sets its own k"),
        (model(__init__=with_a_view), {}, "first_two shares memory with means"),
        (model(reward_range=(1, 0)), {}, "reward_range must be"),
        (model(facts=lambda self, horizon: {"drift_std": 1}), {}, r"super\(\).facts"),
        (model(draw_mean=lambda self, arm: math.nan), {}, "mean of arm 0 is nan"),
        (model(reward_range=(0, 1)), {}, "mean of arm .* from 0 to 1"),
        (Prices, {"d": 3}, "d=3 numbers"),
        (model(Prices, draw_context=lambda self, rng: [0, math.nan]), {}, "context_range"),
        (model(Prices, mean=lambda self, arm, x: 2), {}, "mean of arm 0 is 2"),
    ],
)
def test_a_malformed_model_is_refused(cls, kwargs, message):
    with pytest.raises(ValueError, match=message):
        BanditEnv(cls, **kwargs)


@pytest.mark.parametrize("reward", [math.nan, math.inf, -1, None, "1", np.ones(1)])
def test_a_bad_reward_is_an_error(reward):
    env = started(model(pull=lambda self, arm, noise: reward, reward_range=(0, math.inf)))
    with pytest.raises(ValueError, match=r"pull returned .* for arm 3"):
        env.step(3)


def test_facts_claim_only_what_is_known():
    def facts(cls):
        return BanditEnv(cls, k=2).arms.facts(100)

    assert facts(Poisson) == {"rewards": "gaussian", "noise_std": None}
    assert facts(Prices) == {"rewards": "bounded", "noise_std": None, "d": 2}
    assert facts(Swapping)["changes"] and facts(Rotting)["changes"]


def paying(reward, base=Poisson, **members):
    return model(base, pull=lambda self, arm, noise: reward(self.means[arm], noise), **members)


FALSE = {
    "doubled": lambda mean, noise: noise.poisson(2 * mean),
    "halved": lambda mean, noise: noise.poisson(mean / 2),
    "a rate for a scale": lambda mean, noise: noise.exponential(1 / mean),
    "the logarithm's mean": lambda mean, noise: noise.lognormal(np.log(mean), 1),
    "clipped": lambda mean, noise: max(0, noise.normal(mean)),
    "one arm": lambda mean, noise: noise.normal(mean + (mean == 2)),
    "no noise": lambda mean, noise: 2 * mean,
    "a coin": lambda mean, noise: noise.random() < mean / 4,
}
TRUE = {
    "exact": lambda mean, noise: mean,
    "rounded": lambda mean, noise: mean * (1 + 1e-7),
    "pareto": lambda mean, noise: mean * 0.05 * noise.pareto(1.05),
    "lognormal": lambda mean, noise: mean * noise.lognormal(-8, 4),
    "student": lambda mean, noise: mean + noise.standard_t(1.1),
    "lottery": lambda mean, noise: 1e7 * noise.binomial(1, mean * 1e-7),
    "orders": lambda mean, noise: 1e3 * (noise.random() < mean * 1e-3),
    "jackpot in noise": lambda mean, noise: noise.normal() + 1e6 * (noise.random() < mean * 1e-6),
    "rare ruin": lambda mean, noise: noise.normal(mean + 1) - 1e6 * (noise.random() > 1 - 1e-6),
}


def audited(cls, runs=4, steps=900, **arguments):
    options = {"runs": runs, "steps": steps, "engine": "python", "workers": 1}
    return compare(BanditEnv(cls, **arguments), ["round-robin"], **options)


@pytest.mark.parametrize("name", FALSE)
def test_false_means_are_refused(name):
    with pytest.raises(ValueError, match=r"of Mine average .* would be false"):
        audited(paying(FALSE[name]), means=[0.5, 1, 2])


@pytest.mark.parametrize("name", TRUE)
@pytest.mark.parametrize("steps", [30, 900])
def test_true_means_are_not(name, steps):
    assert audited(paying(TRUE[name]), steps=steps, means=[0.5, 1, 2]).notes == []


def test_errors_that_cancel_or_come_late_are_refused():
    def tires(self, arm, noise):
        self.t += 1
        return noise.normal(self.means[arm] - 2 * (self.t > 500))

    blind = paying(lambda mean, noise: noise.random() < 0.5, Prices)
    for cls in (blind, model(__init__=lambda self: setattr(self, "t", 0), pull=tires)):
        with pytest.raises(ValueError, match="would be false"):
            audited(cls, k=2)


def test_false_means_are_refused_by_every_way_to_a_regret():
    class PaysThePrice(Arms):
        means = (0.05, 0.03, 0.01)

        def pull(self, arm, noise):
            return (noise.random() < self.means[arm]) * (10.0, 30.0, 200.0)[arm]

    for _ in range(2):  # the second time, the checkpoint holds all runs
        with pytest.raises(ValueError, match="would be false"):
            compare(PaysThePrice, ["random"], runs=20, checkpoint="kept", keep_going=True)
    with pytest.raises(ValueError, match="would be false"):
        play(BanditEnv(PaysThePrice), "random", steps=5_000, seed=0)


def test_the_trial_is_short_and_leaves_every_stream_alone():
    pulls = []

    def pull(self, arm, noise):
        pulls.append(arm)
        return self.means[arm] + random.gauss(0, 1) + np.random.normal()  # noqa: NPY002

    before = random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    with pytest.raises(ValueError, match="never draws from noise"):
        BanditEnv(model(pull=pull), k=50_000)
    assert before == (random.getstate(), pickle.dumps(np.random.get_state()))  # noqa: NPY002
    assert len(pulls) < 1_000


def test_distributions_pay_as_they_say_whatever_was_pulled():
    env = env_from_distributions([stats.t(5, loc=1), stats.poisson(2)])
    check_env(env.unwrapped)
    sb3_check_env(env)
    rewards = {}
    for arms in ("0", "1", "01"):
        env.reset(seed=0)
        rewards[arms] = np.array([env.step(int(arms[t % len(arms)]))[1] for t in range(1_000)])
    assert stats.kstest(rewards["0"], stats.t(5, loc=1).cdf).pvalue > 1e-3
    assert len(set(rewards["0"])) == 1_000
    assert_mean(rewards["1"] == 0, math.exp(-2))
    assert np.array_equal(rewards["01"], np.where(np.arange(1_000) % 2, rewards["1"], rewards["0"]))
    assert env.step(0)[4]["regret"] == 1


def test_distributions_tell_whether_they_are_bounded():
    def facts(*distributions):
        return env_from_distributions(distributions).unwrapped.arms.facts(9)

    assert facts(stats.beta(1, 2), stats.bernoulli(0.3))["rewards"] == "bounded"
    assert facts(stats.beta(1, 2), stats.expon()) == {"rewards": "gaussian", "noise_std": None}


@pytest.mark.parametrize(
    ("distributions", "message"),
    [
        ([stats.norm(), stats.cauchy()], "arm 1 has no finite mean"),
        ([stats.pareto(1)], "arm 0 has no finite mean"),
        ([stats.t(1)], "arm 0 has no finite mean"),
        ([stats.poisson], "with its parameters given"),
        ([stats.norm([0, 1])], "of one number"),
        ([0.5], "SciPy distribution"),
        ([], "one for each arm"),
        (stats.norm(), "one for each arm"),
    ],
)
def test_bad_distributions(distributions, message):
    with pytest.raises(ValueError, match=message):
        env_from_distributions(distributions)
