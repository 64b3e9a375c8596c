"""Tibetan script: normalisation, syllables, shad units and sentences."""
