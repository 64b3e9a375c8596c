"""Comparing documents: with each other, and with a user's test sets."""
