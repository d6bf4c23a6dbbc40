"""`diagnose`: small problems, each of which few kinds of fault make a learner fail."""
