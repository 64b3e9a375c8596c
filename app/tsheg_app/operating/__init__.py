"""Looking after an output folder: its status, its history and its metrics."""
