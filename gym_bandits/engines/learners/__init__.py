"""Players that drive the environment themselves: any training loop, and SB3 as one of them."""
