"""One run of a rule as a plain NumPy loop, on ten arms. `benchmark.py` times ours beside it."""

import numpy as np

K = D = 10


def thompson_on_slates(steps: int, size: int = 3, cascade: bool = False) -> float:
    rng = np.random.default_rng(0)
    means, alpha, beta, total = rng.random(K), np.ones(K), np.ones(K), 0.0
    for _ in range(steps):
        slate = np.argsort(-rng.beta(alpha, beta))[:size]
        paid = rng.random(size) < means[slate]
        if cascade and paid.any():
            seen = paid.argmax() + 1
            slate, paid = slate[:seen], paid[:seen]
        alpha[slate] += paid
        beta[slate] += ~paid
        total += paid.sum()
    return total


def linucb_on_features(steps: int) -> float:
    rng = np.random.default_rng(0)
    theta, inverse, sums, total = rng.normal(size=D), np.eye(D), np.zeros(D), 0.0
    for _ in range(steps):
        features = rng.normal(0, D**-0.5, (K, D))
        spread = features @ inverse
        arm = (spread @ sums + np.sqrt((spread * features).sum(axis=1))).argmax()
        x, direction = features[arm], spread[arm]
        reward = x @ theta + rng.normal()
        inverse -= np.outer(direction, direction) / (1 + x @ direction)
        sums += reward * x
        total += reward
    return total


def discounted_linucb(steps: int, discount: float = 0.995, drift_std: float = 0.01) -> float:
    rng = np.random.default_rng(0)
    theta, total = rng.normal(size=(K, D)), 0.0
    grams, sums = np.zeros((K, D, D)), np.zeros((K, D))
    for _ in range(steps):
        x = rng.normal(0, D**-0.5, D)
        spread = np.linalg.solve(grams + np.eye(D), np.broadcast_to(x[:, None], (K, D, 1)))[..., 0]
        arm = ((spread * sums).sum(axis=1) + np.sqrt(spread @ x)).argmax()
        reward = theta[arm] @ x + rng.normal()
        grams *= discount
        sums *= discount
        grams[arm] += np.outer(x, x)
        sums[arm] += reward * x
        theta += rng.normal(0, drift_std, (K, D))
        total += reward
    return total
