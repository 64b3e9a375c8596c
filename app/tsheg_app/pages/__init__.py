"""The pages that show a build: its report, and the templates that the dashboard shares with it."""
