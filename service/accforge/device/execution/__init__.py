"""The processes of a run, and the channel to a GPU."""
