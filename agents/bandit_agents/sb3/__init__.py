"""Trained stable-baselines3 models as agents."""
