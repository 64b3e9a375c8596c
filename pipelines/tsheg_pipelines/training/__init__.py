"""Beam jobs that make a refiner's training shards from gold data and a build."""
