"""The rule that `auto` picks for problems with contexts."""
