"""Paths of up to three steps in a typed graph: their sums by metapath, and their list."""

from typing import NamedTuple

import numpy as np

from hopepp.backends.cpu.compiling import Array, claim_tasks, compile_kernel
from hopepp.backends.cpu.path_counts import MAX_FANOUT, Grouped, group_by_source
from hopepp.runtime.threads import run_parallel

NO_STEP = -1
MAX_LISTED_PATHS = 1_000_000  # Of one pair.
FIRST_SLOT_COUNT = 256

type Metapath = tuple[int, ...]  # One to three steps.


class Arcs(NamedTuple):
    """Every edge in both directions, in CSR order. A step is a relation and a direction in it.

    Attributes:
        inverses: By step, the step that leads back. An arc and its reverse have one weight.
    """

    indptr: Array
    targets: Array
    steps: Array
    weights: Array
    inverses: Array


class MetapathCounter:
    """Sums the products of arc weights. Three-step paths skip inner nodes above `max_fanout`."""

    def __init__(self, arcs: Arcs, metapaths: list[Metapath], max_fanout: int = MAX_FANOUT) -> None:
        self._arcs, self._width, self._degrees = arcs, len(metapaths), np.diff(arcs.indptr)
        self._is_hub = self._degrees > max_fanout
        backward = [tuple(arcs.inverses[list(steps[::-1])].tolist()) for steps in metapaths]
        self._tries = [_build_trie(arcs.inverses, paths) for paths in (metapaths, backward)]

    def count_paths(self, pairs: Array) -> Array:
        """Return one row per pair and one column per metapath."""
        # As in `PathCounter`, the endpoint that would otherwise be read most is expanded.
        costs = np.bincount(pairs.ravel(), minlength=len(self._degrees)) * (self._degrees + 1)
        is_reversed = costs[pairs[:, 1]] > costs[pairs[:, 0]]
        pairs = np.where(is_reversed[:, None], pairs[:, ::-1], pairs).astype(np.int64)
        out = np.zeros((len(pairs), self._width), np.float32)
        for trie, is_selected in zip(self._tries, (~is_reversed, is_reversed), strict=True):
            grouped = group_by_source(pairs, is_selected)
            work = self._degrees[pairs[is_selected]].sum() * 10.0
            run_parallel(_sum_paths, work, tuple(self._arcs), self._is_hub, trie, grouped, out)
        return out


def list_paths(arcs: Arcs, source: int, target: int) -> tuple[Array, Array, Array]:
    """Return each path's steps (k, 3), inner nodes (k, 2) and weight (k,). `NO_STEP` pads both."""
    lasts = np.arange(arcs.indptr[target], arcs.indptr[target + 1])
    lasts = lasts[np.argsort(arcs.targets[lasts], kind="stable")]
    starts = np.full(len(arcs.indptr), len(lasts), np.int32)
    starts[arcs.targets[lasts[::-1]]] = np.arange(len(lasts))[::-1]
    entries = _list_arc_triples(tuple(arcs), source, lasts, starts)
    is_used = entries != NO_STEP
    steps = np.where(is_used, arcs.steps[entries], NO_STEP)
    rows, last_columns = np.arange(len(steps)), is_used.sum(axis=1) - 1
    steps[rows, last_columns] = arcs.inverses[steps[rows, last_columns]]
    inner = np.where(is_used[:, 1:], arcs.targets[entries[:, :2]], NO_STEP)
    return steps, inner, np.where(is_used, arcs.weights[entries], 1).prod(axis=1)


def _build_trie(inverses: Array, metapaths: list[Metapath]) -> tuple[Array, ...]:
    """Return the tables of `_sum_paths`. A prefix is a metapath without its last step.

    Returns:
        Each prefix's child by step, where 0 is the empty prefix; and, in CSR order by the inverse
        of the last step, each metapath's index and prefix.
    """
    prefixes = dict.fromkeys(
        [(), *(x[:1] for x in metapaths if x[1:]), *(x[:-1] for x in metapaths)]
    )
    indices = {prefix: index for index, prefix in enumerate(prefixes)}
    children = np.zeros((len(indices), len(inverses)), np.int32)
    for prefix in filter(None, indices):
        children[indices[prefix[:-1]], prefix[-1]] = indices[prefix]
    last_steps = inverses[[steps[-1] for steps in metapaths]]
    order = np.argsort(last_steps, kind="stable")
    starts = last_steps[order].searchsorted(np.arange(len(inverses) + 1))
    is_long = np.array([len(metapaths[i]) == 3 for i in order], bool)
    return (
        children,
        starts,
        order,
        np.array([indices[metapaths[i][:-1]] for i in order], int),
        is_long,
    )


@compile_kernel
def _sum_paths(
    task_counter: Array, arcs: tuple, is_hub: Array, trie: tuple, grouped: Grouped, out: Array
) -> None:
    (indptr, targets, steps, weights, _), (pairs, rows, row_starts) = arcs, grouped
    children, starts, columns, prefixes, is_long = trie
    has_children = (children != 0).sum(axis=1) > 0
    # A node that the current source reaches has a slot: a row of sums by prefix. Slot 0 is unused.
    slots, reached = np.zeros(len(is_hub), np.int32), np.empty(len(is_hub) + 1, np.int32)
    sums, totals = np.zeros((FIRST_SLOT_COUNT, len(children))), np.zeros(len(columns))
    for group in claim_tasks(task_counter, len(row_starts) - 1):
        source = pairs[rows[row_starts[group]], 0]
        needed = 2
        for first in range(indptr[source], indptr[source + 1]):
            middle = targets[first]
            needed += 1 + (indptr[middle + 1] - indptr[middle]) * (not is_hub[middle])
        if len(sums) < min(needed, len(reached)):
            sums = np.zeros((min(2 * needed, len(reached)), len(children)))
        slots[source], reached[1], sums[1, 0], slot_count = 1, source, 1.0, 2
        for first in range(indptr[source], indptr[source + 1]):
            middle, prefix = targets[first], children[0, steps[first]]
            if not prefix:
                continue
            if not slots[middle]:
                slots[middle], reached[slot_count], slot_count = slot_count, middle, slot_count + 1
            sums[slots[middle], prefix] += weights[first]
            if is_hub[middle] or not has_children[prefix]:
                continue
            for second in range(indptr[middle], indptr[middle + 1]):
                far, child = targets[second], children[prefix, steps[second]]
                if child:
                    if not slots[far]:
                        slots[far], reached[slot_count] = slot_count, far
                        slot_count += 1
                    sums[slots[far], child] += weights[first] * weights[second]

        for row in rows[row_starts[group] : row_starts[group + 1]]:
            target = pairs[row, 1]
            totals[:] = 0
            for last in range(indptr[target], indptr[target + 1]):
                slot, step = slots[targets[last]], steps[last]
                if slot:
                    is_skipped = is_hub[targets[last]]
                    for index in range(starts[step], starts[step + 1]):
                        if not (is_skipped and is_long[index]):
                            totals[index] += weights[last] * sums[slot, prefixes[index]]
            for index in range(len(columns)):
                out[row, columns[index]] = totals[index]
        slots[reached[1:slot_count]] = 0
        sums[:slot_count] = 0


@compile_kernel
def _list_arc_triples(arcs: tuple, source: int, lasts: Array, starts: Array) -> Array:
    """Return each path's arcs, shortest first. Its last arc is reversed, so it is in `lasts`.

    `lasts` is sorted by the node that an arc leads to, and `starts` has each node's first index.
    """
    indptr, targets = arcs[0], arcs[1]
    paths = [(NO_STEP, NO_STEP, NO_STEP) for _ in range(0)]
    for last in lasts[starts[source] :]:
        if targets[last] == source:
            paths.append((last, NO_STEP, NO_STEP))
    for is_long in (False, True):
        for first in range(indptr[source], indptr[source + 1]):
            middle = targets[first]
            begin, end = (indptr[middle], indptr[middle + 1]) if is_long else (first, first + 1)
            if end - begin > MAX_FANOUT or len(paths) > MAX_LISTED_PATHS:
                continue
            for second in range(begin, end):
                index = starts[targets[second]]
                while index < len(lasts) and targets[lasts[index]] == targets[second]:
                    last, index = lasts[index], index + 1
                    paths.append((first, second, last) if is_long else (first, last, NO_STEP))
    out = np.empty((len(paths), 3), np.int64)
    for row, path in enumerate(paths):
        out[row] = path
    return out
