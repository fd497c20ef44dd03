"""Reader for Pajek network and project files."""

from dataclasses import replace

import numpy as np

from hopepp.errors import HopeppError
from hopepp.io.read.content import Content
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats.links import Link, apply_node_labels, convert_links_to_edges
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.header import Row
from hopepp.io.read.tables.lines import Lines
from hopepp.runtime.limits import check_memory, check_size
from hopepp.runtime.messages import warn_of_dropped_rows

BYTES_PER_VERTEX = 300  # Vertices are Python objects while the file is read.
NETWORK_SECTIONS = ("vertices", "arcs", "edges", "arcslist", "edgeslist", "matrix")


def read_pajek(content: Content, options: ReadOptions) -> Edges:
    networks = _split_networks(Lines(content.normalise_text(), " "))
    if not networks:
        raise HopeppError("the file has no *Vertices line, so it is not Pajek; pass --format")
    name = options.key or next(iter(networks))
    if name not in networks:
        raise HopeppError(f"no network is named {name!r}; choose --key from {list(networks)}")
    if options.key is None and len(networks) > 1:
        warn_of_dropped_rows(
            f"read the first of the networks {list(networks)}; --key chooses another"
        )
    return _parse_network(networks[name], options.model_copy(update={"key": None}))


def _split_networks(lines: Lines) -> dict[str, list[Row]]:
    """Return the rows of each network by name, skipping sections such as partitions and vectors."""
    networks: dict[str, list[Row]] = {}
    name, is_network = "", True
    for row in lines.iter_rows():
        keyword = row.cells[0].lower()
        if keyword == "*network":
            name, is_network = " ".join(row.cells[1:]), True
            name += f" ({len(networks) + 1})" if name in networks else ""
        elif keyword.startswith("*") and keyword[1:] not in NETWORK_SECTIONS:
            is_network = False
        elif is_network:
            networks.setdefault(name, []).append(row)
    return {
        name: rows for name, rows in networks.items() if rows[0].cells[0].lower() == "*vertices"
    }


def _parse_network(rows: list[Row], options: ReadOptions) -> Edges:
    labels: dict[int, str] = {}
    links: dict[str, list[Link]] = {"arcs": [], "edges": []}
    sizes: list[int] = []
    matrix: list[float] = []
    for line, cells in rows:
        try:
            if cells[0].startswith("*"):
                section = cells[0][1:].lower()
                if not sizes:
                    sizes = [int(cells[1]), *map(int, cells[2:3])]
                    check_size(sizes[0], 0)
                    check_memory(sizes[0] * BYTES_PER_VERTEX, f"line {line}", "use a subgraph")
            elif section == "vertices":
                labels[int(cells[0])] = cells[min(1, len(cells) - 1)]
            elif section == "matrix":
                matrix += map(float, cells)
            elif section.endswith("list"):
                targets = map(int, cells[1:])
                links[section[:-4]] += [
                    (int(cells[0]), target, {"weight": 1}) for target in targets
                ]
            else:
                has_weight = len(cells) > 2 and not cells[2].isalpha()  # Letters start a style.
                weight = {"weight": cells[2] if has_weight else 1}
                links[section].append((int(cells[0]), int(cells[1]), weight))
        except HopeppError:
            raise
        except ValueError, LookupError:
            raise HopeppError(
                f"line {line} is not a Pajek vertex, arc or edge; correct it, or pass --format"
            ) from None
    if matrix:
        link_type, entries = _convert_matrix_to_links(matrix, sizes, options.directed)
        links[link_type] += entries

    arcs, undirected = links["arcs"], links["edges"]
    reverse_links: list[Link] = [
        (v, u, data) for u, v, data in undirected if arcs and options.directed
    ]
    nodes = range(1, sizes[0] + 1)
    edges = convert_links_to_edges(nodes, arcs + undirected + reverse_links, bool(arcs), options)
    if len(sizes) == 2:  # A two-mode network declares the size of its first mode.
        sides = np.arange(sizes[0]) >= sizes[1]
        if (sides[edges.sources] == sides[edges.targets]).any():
            raise HopeppError(
                "an edge joins two nodes of one mode; correct it or the *Vertices line"
            )
        edges = replace(edges, sides=sides)
    return apply_node_labels(edges, [labels.get(node, node) for node in nodes])


def _convert_matrix_to_links(
    values: list[float], sizes: list[int], directed: bool
) -> tuple[str, list[Link]]:
    """Return the link type and links. A two-mode matrix has the first mode as its rows."""
    offset = sizes[1] if len(sizes) == 2 else 0
    shape = offset or sizes[0], sizes[0] - offset
    if len(values) != shape[0] * shape[1]:
        raise HopeppError(f"*Matrix has {len(values):,} values, expected {shape[0]} × {shape[1]}")
    matrix = np.reshape(values, shape)
    use_upper_triangle = not offset and not directed and np.array_equal(matrix, matrix.T)
    entries = np.argwhere(np.triu(matrix) if use_upper_triangle else matrix).tolist()
    links: list[Link] = [(u + 1, v + 1 + offset, {"weight": matrix[u, v]}) for u, v in entries]
    return "edges" if use_upper_triangle or offset else "arcs", links
