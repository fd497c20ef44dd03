"""Convert a graph to and from the named arrays of stage files and model files."""

import json
from dataclasses import fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from hopepp.graph.build import build_edge_table
from hopepp.graph.edge_table import EdgeTable
from hopepp.graph.graph import Graph
from hopepp.graph.node_features import NodeFeatures
from hopepp.graph.relations import Relations, Target

# These attribute names are also keys in saved files.
FEATURE_TEXTS = ("kind", "title", "header", "schema")
GRAPH_FLAGS = (
    "directed",
    "weighted",
    "times_are_dates",
    "sides_are_inferred",
    "infers_sides",
    "header_names_sides",
)
GRAPH_ARRAYS = ("sides", "known_non_edges")
GRAPH_JSON = ("original_ids", "display_names", "column_names")
RELATION_ARRAYS = ("is_directed", "node_types", "non_edges")
RELATION_JSON = ("names", "type_names", "types_are_inferred")
TARGET_FIELDS = ("code", "nodes", "copies", "allowed_types")


def serialise_graph(graph: Graph, prefix: str = "") -> dict[str, Any]:
    arrays = _serialise_matrix(graph.names, graph.adjacency)
    arrays |= {name: getattr(graph, name) for name in (*GRAPH_FLAGS, *GRAPH_ARRAYS, "events")}
    arrays |= {"size": (graph.n_nodes, graph.n_edges), "n_features": len(graph.features)}
    arrays["naming"] = _encode_json({name: getattr(graph, name) for name in GRAPH_JSON})
    for index, source in enumerate(graph.features):
        parts = _serialise_matrix(source.names, source.values) | {"width": source.values.shape[1]}
        parts |= {key: getattr(source, key) for key in ("categories", *FEATURE_TEXTS)}
        arrays |= {f"features_{index}_{key}": array for key, array in parts.items()}
    if relations := graph.relations:
        arrays |= {f"relations_{key}": getattr(relations, key) for key in RELATION_ARRAYS}
        arrays |= {f"rows_{key}": array for key, array in vars(relations.table).items()}
        texts = {key: getattr(relations, key) for key in RELATION_JSON}
        arrays["relations_naming"] = _encode_json(texts)
    if target := graph.target:
        arrays |= serialise_graph(target.evidence, "evidence_")
        arrays |= {f"target_{key}": getattr(target, key) for key in TARGET_FIELDS}
    return {prefix + key: array for key, array in arrays.items()}


def deserialise_graph(file: Any, prefix: str = "") -> Graph:
    (names, adjacency), features = _deserialise_matrix(file, prefix), []
    for stem in (f"{prefix}features_{i}_" for i in range(file.get(f"{prefix}n_features", 0))):
        kind, *texts = (str(file.get(stem + key, "")) for key in FEATURE_TEXTS)
        matrix = _deserialise_matrix(file, stem)
        features.append(NodeFeatures(kind, *matrix, file[f"{stem}categories"], *texts))
    naming = json.loads(bytes(file.get(f"{prefix}naming", b"{}")))
    graph = Graph.create_unchecked(
        **naming | {"column_names": tuple(naming.get("column_names", ()))},
        adjacency=adjacency,
        names=names,
        features=tuple(features),
        relations=_deserialise_relations(file, prefix),
        target=_deserialise_target(file, prefix),
        **{name: bool(file.get(prefix + name)) for name in GRAPH_FLAGS},
        **{name: file.get(prefix + name) for name in GRAPH_ARRAYS},
    )
    if (events := file.get(f"{prefix}events")) is not None:
        return graph.replace_fields(edge_table=EdgeTable.from_array(events))
    times = file.get(f"{prefix}times")  # Version 1 stage files have one time per edge.
    return (
        graph if times is None else graph.replace_fields(edge_table=build_edge_table(graph, times))
    )


def deserialise_untrusted_graph(file: Any, prefix: str) -> Graph:
    """Deserialise and validate, since kernels do not check bounds."""
    graph = deserialise_graph(file, prefix)
    for source in graph.features:
        source.values.check_format()
    return replace(graph)


def _deserialise_relations(file: Any, prefix: str) -> Relations | None:
    if (naming := file.get(f"{prefix}relations_naming")) is None:
        return None
    table = EdgeTable(*(file[f"{prefix}rows_{field.name}"] for field in fields(EdgeTable)))
    names, type_names, are_inferred = map(json.loads(bytes(naming)).get, RELATION_JSON)
    is_directed, types, non_edges = (file[f"{prefix}relations_{key}"] for key in RELATION_ARRAYS)
    return Relations(
        table, tuple(names), is_directed, types, tuple(type_names), are_inferred, non_edges
    )


def _deserialise_target(file: Any, prefix: str) -> Target | None:
    code, nodes, copies, allowed_types = (file.get(f"{prefix}target_{x}") for x in TARGET_FIELDS)
    if code is None:
        return None
    evidence = deserialise_graph(file, f"{prefix}evidence_")
    return Target(int(code), evidence, nodes, tuple(copies.tolist()), allowed_types)


def _encode_json(value: Any) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _serialise_matrix(names: np.ndarray, matrix: sparse.csr_array) -> dict[str, Any]:
    plain = [int(name) if isinstance(name, int | np.integer) else str(name) for name in names]
    text = _encode_json(plain)
    return {"names": text, "data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}


def _deserialise_matrix(file: Any, prefix: str) -> tuple[np.ndarray, sparse.csr_array]:
    names = np.array(json.loads(file[f"{prefix}names"].tobytes()), dtype=object)
    arrays = tuple(file[prefix + key] for key in ("data", "indices", "indptr"))
    shape = len(names), int(file.get(f"{prefix}width", len(names)))
    return names, sparse.csr_array(arrays, shape=shape)
