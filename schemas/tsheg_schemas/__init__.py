"""What the stages agree on: tables, settings, the manifest and where files go."""
