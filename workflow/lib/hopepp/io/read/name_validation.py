"""Detection of malformed node names, which would otherwise split one node into several."""

import re
from dataclasses import replace
from itertools import filterfalse
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hopepp.errors import HopeppError
from hopepp.io.read.edges import Edges
from hopepp.runtime.messages import log

SPURIOUS_SUFFIX = r"(\d)\.0+$|[;,:]$"
LIST_SEPARATOR = re.compile(r"[\s,;|'\[\]]+")
SAMPLE_SIZE = 200


def merge_unicode_variants(edges: Edges) -> Edges:
    """Merge the nodes whose names are equal under NFC normalisation."""
    if "".join(edges.names).isascii():
        return edges
    first_indices: dict[str, int] = {}
    canonical_indices = [
        first_indices.setdefault(normalize("NFC", name), i) for i, name in enumerate(edges.names)
    ]
    unique_indices, new_indices = np.unique(canonical_indices, return_inverse=True)
    endpoints = {"sources": new_indices[edges.sources], "targets": new_indices[edges.targets]}
    return replace(edges, names=edges.names[unique_indices], **endpoints)


def validate_node_names(edges: Edges) -> None:
    """Raise `HopeppError` if the names indicate a misparsed file or inconsistent formatting."""
    names = edges.names
    sources, targets = (
        names[endpoints[:SAMPLE_SIZE]].tolist() for endpoints in (edges.sources, edges.targets)
    )
    if all(re.match(r"[(\[][^)\]]*$", name) for name in sources) and sources:
        raise HopeppError(
            f"{sources[0]!r} is the start of a Python tuple or list, not a name; save the edges "
            "without brackets, with a tab between the two names"
        )
    if "{}" in targets or any(name.startswith("{'") for name in targets):
        raise HopeppError(
            "the networkx multiline adjacency list format is unsupported; load it with "
            "networkx.read_multiline_adjlist and pass that graph, or save it with write_edgelist"
        )
    node_names = set(names[:100_000])
    list_cells = [parts for name in set(targets) if len(parts := _split_list_cell(name)) > 1]
    if 4 * sum(node_names.issuperset(parts) for parts in list_cells) > len(set(targets)):
        raise HopeppError(
            f"cells such as {','.join(list_cells[0])!r} list several nodes, as in an adjacency "
            "list; delimit them with the file's separator only, and pass --layout adjacency"
        )
    # Letter case may be significant, as in the gene symbols of two species, so it is only reported.
    first_spellings: dict[str, str] = {}
    for name in filterfalse(str.isdecimal, names[:100_000]):
        if (first := first_spellings.setdefault(normalize("NFKC", name).casefold(), name)) != name:
            log.info("%r and %r are two nodes, but differ only in case or width", first, name)
            break
    if duplicates := _find_near_duplicates(edges):
        # A few near-duplicates may be intentional; many indicate a spreadsheet or script artefact.
        alternative = (
            ", or pass --layout edges if they are distinct"
            if 10 * len(duplicates) < len(names)
            else ""
        )
        raise HopeppError(
            f"{duplicates[0][0]!r} and {duplicates[0][1]!r} appear to be two spellings of one "
            f"node; save the file with consistent names{alternative}"
        )


def _split_list_cell(cell: str) -> list[str]:
    return list(filter(None, LIST_SEPARATOR.split(cell)))


def _find_near_duplicates(edges: Edges) -> list[tuple[str, str]]:
    """Return (canonical, variant) pairs of names that differ only in formatting.

    `1.0` and `1;` are variants of `1`. `007` is a variant of `7` if only one column is zero-padded.
    """
    text = "\n".join(edges.names) + "\n"
    has_spurious_suffix = any(suffix in text for suffix in (".0", ";\n", ",\n", ":\n"))
    if not has_spurious_suffix and not re.search(r"\n0\d", text):
        return []
    names = pa.array(edges.names.tolist(), pa.string())
    patterns = {SPURIOUS_SUFFIX: r"\1"}
    is_padded = np.from_dlpack(pc.match_substring_regex(names, r"^0\d+$").cast(pa.int8())) > 0
    if is_padded[edges.sources].any() != is_padded[edges.targets].any() and is_padded.sum() > 1:
        patterns[r"^0+(\d+)$"] = r"\1"
    for pattern, replacement in patterns.items():
        variants = names.filter(pc.match_substring_regex(names, pattern))
        canonical = pc.replace_substring_regex(variants, pattern, replacement)
        if len(indices := pc.indices_nonzero(pc.is_in(canonical, names))):
            return list(
                zip(
                    *(array.take(indices).to_pylist() for array in (canonical, variants)),
                    strict=True,
                )
            )
    return []
