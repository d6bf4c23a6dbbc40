"""The parts of `benchmark.py`."""

LOW_RATES = [0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01]
