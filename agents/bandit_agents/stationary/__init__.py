"""Fixed means."""

AGENTS = {
    "random": "uniform:RandomAgent",
    "greedy": "greedy:Greedy",
    "epsilon-greedy": "greedy:EpsilonGreedy",
    "softmax": "boltzmann:Softmax",
    "gradient": "gradient:GradientBandit",
    "ucb1": "ucb:UCB1",
    "beta-thompson": "thompson:BetaThompson",
    "gaussian-thompson": "thompson:GaussianThompson",
    "student-thompson": "student:StudentThompson",
    "explore-then-commit": "explore_then_commit:ExploreThenCommit",
    "successive-elimination": "successive_elimination:SuccessiveElimination",
    "ucb-tuned": "ucb:UCBTuned",
    "moss": "moss:MOSS",
    "kl-ucb": "kl_ucb:KLUCB",
    "bayes-ucb": "bayes_ucb:BayesUCB",
    "imed": "imed:IMED",
    "beta-gittins": "gittins:BetaGittins",
    "gaussian-gittins": "gittins:GaussianGittins",
}
