"""The Ray side of a build: actors that hold a model and work through shards."""
