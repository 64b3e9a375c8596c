"""One module for each Beam job. Each wraps plain functions over Arrow tables."""
