"""Refiners: neural networks that mend the baseline segmenter. Only some modules here import torch."""
