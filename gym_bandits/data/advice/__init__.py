"""What a test of arms shows: a verdict, the next split, and an environment to simulate."""
