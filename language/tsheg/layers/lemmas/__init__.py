"""Verb forms and lemmas."""
