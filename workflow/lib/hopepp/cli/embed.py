"""`hopepp embed`."""

from pathlib import Path
from typing import Any

import click

import hopepp
from hopepp.cli.flags import (
    FILE,
    METHOD_OPTIONS,
    GraphFile,
    define_graph_command,
    list_method_files,
)
lazy from hopepp.io.read.nodes.labels import read_labels
lazy from hopepp.io.write.vector_files import get_vector_writer, write_vectors
lazy from hopepp.report.embedding_plot import draw_embedding
lazy from hopepp.runtime.progress import show_elapsed_time
lazy from hopepp.runtime.threads import use_threads

PLOT_SUFFIXES = (".png", ".pdf", ".svg")


@define_graph_command("embed", *METHOD_OPTIONS)
@click.option("-o", "--output", type=FILE, required=True, help="Output file for the vectors.")
@click.option("--method", help="See `hopepp methods`.  [default: hopepp]")
@click.option("--dim", type=int, help="Embedding dimension.  [default: 128, less on a small graph]")
@click.option("--plot", type=FILE, help="Also write a t-SNE plot: .png, .pdf or .svg.")
@click.option("--labels", type=FILE, help="Colour the plot by the node labels in this file.")
def embed_graph(
    graph_file: GraphFile,
    output: Path,
    plot: Path | None = None,
    labels: Path | None = None,
    **flags: Any,
) -> None:
    """Write an embedding vector for every node.

    The suffix of --output selects the format: .tsv, .csv, .parquet, .npz, or word2vec text as
    .txt, .emb, .vec or .w2v.

    \b
    Examples:
      hopepp embed edges.csv -o vectors.tsv
      hopepp embed edges.csv -o vectors.emb --method katz --dim 64 --plot map.png
    """
    get_vector_writer(output)
    if (plot or labels) and not (plot and plot.suffix.casefold() in PLOT_SUFFIXES):
        cause = f"{plot} has an unsupported suffix" if plot else "--labels requires --plot"
        raise hopepp.HopeppError(f"{cause}; give --plot a {' or '.join(PLOT_SUFFIXES)} file")
    graph_file.check_outputs([output, plot], labels, list_method_files(flags, "dim"))

    graph = graph_file.read_graph()
    node_labels = read_labels(labels, graph) if labels else None
    embedding = hopepp.embed(graph, **flags)
    with use_threads(flags.get("n_jobs")):
        write_vectors(output, graph.names, embedding)
        if plot:
            with show_elapsed_time("drawing"):
                draw_embedding(plot, graph_file.name, graph, embedding, node_labels)
    click.echo(
        f"wrote {graph.n_nodes:,} vectors of dimension {embedding.dim} to {output}", err=True
    )
