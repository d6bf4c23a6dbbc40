"""The default, and our own rules that it picks from."""

AGENTS = {
    "auto": "picking:auto",
    "horizon-ucb": "horizon_ucb:HorizonUCB",
    "horizon-kl-ucb": "horizon_ucb:HorizonKLUCB",
    "adaptive-ucb": "adaptive_ucb:AdaptiveUCB",
    "tracking-ucb": "tracking_ucb:TrackingUCB",
    "adaptive-linucb": "contexts.adaptive:AdaptiveLinUCB",
    "blended-ucb": "contexts.blended:BlendedUCB",
}
