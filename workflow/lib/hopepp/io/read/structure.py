"""Format detection, and dispatch of a file or Python object to its reader."""

import re
from typing import Any

from hopepp.errors import HopeppError
from hopepp.graph.graph import Graph
from hopepp.io.read.assembly import assemble_graph
from hopepp.io.read.content import (
    Content,
    describe_path,
    is_path,
    load_content,
    translate_read_errors,
)
from hopepp.io.read.edges import Edges
from hopepp.io.read.formats import (
    gexf,
    gml,
    gmt,
    graphml,
    matlab,
    matrix_market,
    node_link,
    npz,
    pajek,
    sif,
)
from hopepp.io.read.formats.networkx_edge_list import read_networkx_edge_list
from hopepp.io.read.objects import read_object
from hopepp.io.read.options import ReadOptions
from hopepp.io.read.tables.dispatch import read_parquet, read_sheet, read_text
from hopepp.runtime.messages import log
from hopepp.runtime.progress import show_elapsed_time

SIGNATURE_BYTES = 4096
_XML = r"\s*(<.*)?<"
_COMMENTS = r"(\s*+(#|%|//)[^\n]*\n)*+\s*+"

READERS = {
    "text": read_text,
    "parquet": read_parquet,
    "xlsx": read_sheet,
    "networkx": read_networkx_edge_list,
    "npz": npz.read_npz,
    "mat": matlab.read_mat,
    "mtx": matrix_market.read_matrix_market,
    "graphml": graphml.read_graphml,
    "gexf": gexf.read_gexf,
    "json": node_link.read_json,
    "gml": gml.read_gml,
    "pajek": pajek.read_pajek,
    "sif": sif.read_sif,
    "gmt": gmt.read_gmt,
}

# Regex for the start of each format. Formats without a reader are listed so that the error can name
# them.
SIGNATURES = {
    "parquet": r"PAR1[\x00-\x19]",
    "npz": r"PK\x03\x04.{26}[\w.]+\.npy",
    "xlsx": r"PK\x03\x04|\xd0\xcf\x11\xe0",
    "mat": r"MATLAB \d\.\d MAT",
    "mtx": r"\s*%+ ?MatrixMarket",
    "graphml": _XML + "graphml",
    "gexf": _XML + "gexf",
    "json": r"\s*(\{\s*\"|\[\s*[{\[])",
    "gml": _COMMENTS + r"((Creator|Version)[^\n]*\n\s*)*graph\s*\[\s",
    "pajek": _COMMENTS + r"\*(vertices|network|partition)\s",
    "networkx": _COMMENTS + r"[^\s{]+[ \t,][^\s{]+[ \t,]\{['}]",
    "text": _XML + r"(!doctype )?html",  # The text reader rejects web pages.
    "XGMML": _XML + r"graph\s[^>]*xgmml",
    "XML other than GraphML or GEXF": r"\s*<\?xml",
    "Graphviz DOT": _COMMENTS + r"(/\*.*?\*/\s*)?(strict\s+)?(di)?graph\b[^\n{]*\s*\{",
    "UCINET DL": r"\s*dl[\s,]+(n[rcm]?\s*=|n \d|format)",
    "GDF": r"\s*(node|edge)def>",
    "TGF": r"[01]( [^\n]*)?\r?\n[12]( [^\n]*)?\r?\n(\d[^\n]*\n)*#\r?\n\d",
    "LGL": r"(# \S+\r?\n([^#\s]+( [\d.e-]+)?\r?\n)+){2}# \S+\r?\n",
    "DIMACS": r"(c\b[^\n]*\n\s*+)*+p +[a-z]+ +\d+ +\d+\s",
    "a NumPy .npy array": r"\x93NUMPY",
}
FORMATS_BY_SUFFIX = {
    f".{name}": name
    for name in ("parquet", "npz", "xlsx", "mat", "graphml", "gexf", "gml", "sif", "gmt")
} | {
    ".paj": "pajek",
    ".tgf": "TGF",
    ".lgl": "LGL",
    ".xgmml": "XGMML",
}


def read_structure(source: Any, needs_edge: bool = True, /, **options: Any) -> Graph:
    """Read the nodes and edges of `source`, without node data.

    Args:
        source: A path, a Python object, or a `Graph`, which is returned unchanged.
        needs_edge: If False, accept an input that lists only known non-edges.
        options: Fields of `ReadOptions`.
    """
    settings = ReadOptions.validate_values(options)
    if isinstance(source, Graph):
        if options:
            raise HopeppError(
                f"{min(options)} does not apply to a Graph, which is already parsed; omit it"
            )
        return source
    with translate_read_errors(origin := describe_source(source)), show_elapsed_time("reading"):
        return assemble_graph(*read_edges(source, settings), origin, needs_edge)


def read_edges(source: Any, options: ReadOptions) -> tuple[Edges, ReadOptions]:
    """Return the pairs in input order, and `options` with defaults taken from `source`."""
    return _read_file(source, options) if is_path(source) else read_object(source, options)


def describe_source(source: Any) -> str:
    """Return the name of `source` for log and error messages."""
    return describe_path(source) if is_path(source) else f"the {type(source).__name__}"


def _read_file(path: Any, options: ReadOptions) -> tuple[Edges, ReadOptions]:
    content = load_content(path, options.key, options.encoding)
    if content.member:
        log.info("%s: read the archive member %s", describe_path(path), content.member)
        options = options.model_copy(update={"key": None})
    format_name = options.format.lower() if options.format else detect_format(content)
    if options.format and format_name not in READERS:
        raise HopeppError(f"unknown --format {format_name!r}; choose from {', '.join(READERS)}")
    if format_name not in READERS:
        raise HopeppError(
            f"unsupported format: {format_name}; save the network as GraphML, or its edges as two "
            "columns of names"
        )
    if format_name not in ("text", "xlsx", "parquet", "networkx"):
        options.reject_options(f"the {format_name} format", "layout")
    return READERS[format_name](content, options), options


def detect_format(content: Content) -> str:
    """Return the format name by signature, else by suffix, which a download or pipe may lack."""
    for name, signature in SIGNATURES.items():
        if re.match(signature.encode(), content.data[:SIGNATURE_BYTES], re.DOTALL | re.IGNORECASE):
            return name
    return FORMATS_BY_SUFFIX.get(content.suffix, "text")
