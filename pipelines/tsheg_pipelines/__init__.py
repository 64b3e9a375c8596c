"""The Beam side of a build: read, clean, deduplicate, segment, assemble and learn."""
