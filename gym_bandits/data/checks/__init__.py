"""From a `Table` as it was read to the trials that it stands for, or to a doubt."""
