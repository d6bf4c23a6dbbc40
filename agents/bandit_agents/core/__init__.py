"""The base classes: what every agent shares, how scores and chances become a choice, and saving."""
