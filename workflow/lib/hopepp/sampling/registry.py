"""The splitters that a protocol selects with its `hides` key."""

from collections.abc import Callable

from hopepp.sampling.random import EdgeSplitter, NodeSplitter
from hopepp.sampling.split import Splitter

# Each is called with the test fraction.
SPLITTERS: dict[str, Callable[[float], Splitter]] = {
    "edges": EdgeSplitter,
    "nodes": NodeSplitter,
}
