"""Predicates: their spans, kinds and parts."""
