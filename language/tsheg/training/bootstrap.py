"""Bootstrap intervals for F, from counts of gold, found and right spans in each sentence."""

import numpy as np

from tsheg.compiled import Array

_RESAMPLES = 2000


def f_score(totals: Array) -> Array:
    return np.asarray(200 * totals[..., 2] / np.maximum(totals[..., 0] + totals[..., 1], 1))


def resampled_f(counts: Array) -> Array:
    """Every system gets the same resamples, so differences between them are paired."""
    times = np.random.default_rng(0).multinomial(len(counts), np.full(len(counts), 1 / len(counts)), _RESAMPLES)
    return f_score(times @ counts)


def interval(values: Array) -> list[float]:
    """The middle 95%."""
    return [round(float(edge), 2) for edge in np.percentile(values, [2.5, 97.5])]
