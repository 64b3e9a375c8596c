"""Readers for published gold data and word lists."""
