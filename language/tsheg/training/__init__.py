"""Learning a model bundle from gold data."""
