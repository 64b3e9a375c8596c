"""The commands. Each imports its own machinery, so that `--help` and `annotate` start fast."""
