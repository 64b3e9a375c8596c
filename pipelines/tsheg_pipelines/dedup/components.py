"""The connected components of a graph: in one task, and across the parts of a shuffle."""

import numpy as np
import pyarrow as pa

from tsheg.compiled import Array, kernel
from tsheg_pipelines.engine.exchange import Exchange, Part, Pieces, Rows
from tsheg_pipelines.engine.hashes import distinct, looked_up, run_starts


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


def roots_of(exchange: Exchange, links: list[Pieces]) -> list[Pieces]:
    """Turn links between hashes into one from each `child` to the least of its component, at the child's part.

    Too many for one task are shortened in turns, as in the small-star and large-star steps of Kiveris and others.
    """
    if merged := exchange.merged(links):
        return exchange.step(_stars, merged)[0]
    while True:
        links, settled = exchange.step(_to_grandparents, *exchange.step(_stars, links))
        if all(settled):
            return links


def _stars(part: Part, links: pa.Table) -> tuple[Rows, Rows]:
    nodes, numbers = np.unique(np.concatenate([links["child"], links["parent"]]), return_inverse=True)
    parents = nodes[components(len(nodes), *np.split(numbers, 2))]
    stars = pa.table({"child": nodes, "parent": parents}).filter(parents != nodes)
    return part.by_key(stars, "child"), part.by_key(stars, "parent")


def _to_grandparents(part: Part, up: pa.Table, down: pa.Table) -> tuple[Rows, bool]:
    """`up` leads from this part's nodes to their parents, and `down` from their children."""
    up, parents = distinct(up), down["parent"].to_numpy()
    above = looked_up(parents, up["child"], up["parent"])
    is_settled = bool(run_starts(up["child"].to_numpy()).all() and np.array_equal(above, parents))
    return part.by_key(distinct(pa.table({"child": down["child"], "parent": above})), "child"), is_settled
