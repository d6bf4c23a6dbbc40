"""From files and DataFrames to a `Table`."""
