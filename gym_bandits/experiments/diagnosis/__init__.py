"""`diagnose`: seven small problems, each of which one kind of fault makes a learner fail."""
