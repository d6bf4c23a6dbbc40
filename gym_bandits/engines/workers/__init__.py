"""Jobs, and the threads, processes and clusters that play their runs."""
