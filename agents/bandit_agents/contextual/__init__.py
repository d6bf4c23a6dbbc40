"""Agents that see a context before each choice."""

AGENTS = {
    "linucb": "linear:LinUCB",
    "linear-thompson": "linear:LinearThompson",
    "linear-epsilon-greedy": "linear:LinearEpsilonGreedy",
    "logistic-ucb": "logistic:LogisticUCB",
    "logistic-thompson": "logistic:LogisticThompson",
    "kernel-ucb": "kernel:KernelUCB",
}
