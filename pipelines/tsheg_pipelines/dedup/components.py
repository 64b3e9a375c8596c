"""The connected components of a graph."""

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel


@kernel
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def components(size: int, ones: Array, others: Array) -> Array:
    """For each of `size` nodes, the least that a chain of links joins it to."""
    parents = np.arange(size)
    for link in range(len(ones)):
        one, other = _root(parents, ones[link]), _root(parents, others[link])
        parents[max(one, other)] = min(one, other)
    for node in range(size):
        parents[node] = parents[parents[node]]
    return parents


def roots_of(links: pa.Table) -> pa.Table:
    """Turn links between hashes into one from each `child` to the least of its component, which is its `parent`."""
    nodes, numbers = np.unique(np.concatenate([links["child"], links["parent"]]), return_inverse=True)
    parents = nodes[components(len(nodes), *np.split(numbers, 2))]
    return pa.table({"child": nodes, "parent": parents}).filter(parents != nodes)
