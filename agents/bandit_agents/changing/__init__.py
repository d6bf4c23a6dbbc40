"""Changing means."""

AGENTS = {
    "sliding-window-ucb": "sliding_window:SlidingWindowUCB",
    "sliding-window-kl-ucb": "sliding_window:SlidingWindowKLUCB",
    "discounted-ucb": "discounted:DiscountedUCB",
    "discounted-thompson": "discounted:DiscountedThompson",
    "glr-kl-ucb": "glr_kl_ucb:GLRKLUCB",
    "kalman": "kalman:Kalman",
}
