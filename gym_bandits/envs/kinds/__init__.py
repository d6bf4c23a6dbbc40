"""The kinds of problem, one in each file. A kind answers for its actions and their feedback."""
