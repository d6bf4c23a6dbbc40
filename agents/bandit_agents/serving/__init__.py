"""`Chooser`, which knows names and rows, over an agent that knows only numbers."""
