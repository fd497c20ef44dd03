"""Two-dimensional t-SNE plot of an embedding."""

from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from sklearn.manifold import TSNE

from hopepp.graph.algebra import count_neighbours, normalise_rows
from hopepp.graph.embedding import Embedding
from hopepp.graph.graph import Graph
from hopepp.io.read.nodes.labels import Labels
from hopepp.methods.registry import get_method_title
from hopepp.report.plotting import COLOURS, Style, add_legend, create_figure

MAX_NODES = 3000
MAX_EDGES = 5000
MAX_ANNOTATIONS = 20
GREY = "0.8"


def draw_embedding(
    path: Path, name: str, graph: Graph, embedding: Embedding, labels: Labels | None = None
) -> None:
    """Save a t-SNE plot of the normalised nonzero vectors, sampling at most `MAX_NODES` of them.

    Args:
        path: Output file. Its suffix selects the format.
        name: The graph's name, for the title.
        graph: The embedded graph, of which at most `MAX_EDGES` edges are drawn.
        embedding: Has `vectors` of shape (n_nodes, dim).
        labels: Node classes to colour by. If None, nodes are coloured by degree.
    """
    seed = embedding.parameters["seed"]
    rng, sample_mask = np.random.default_rng(seed), np.zeros(graph.n_nodes, bool)
    sample_mask[rng.permutation(np.flatnonzero(embedding.vectors.any(axis=1)))[:MAX_NODES]] = True
    subgraph, degrees = graph.extract_subgraph(sample_mask), count_neighbours(graph)[sample_mask]
    points = _project_to_2d(normalise_rows(embedding.vectors[sample_mask]), seed)

    method = get_method_title(embedding.method)
    title = f"{name}, {method}: t-SNE of {len(points):,} of {len(sample_mask):,} nodes"
    with create_figure([path], title, height=6.4) as (figure, (panel,)):
        edges = points[rng.permutation(subgraph.edges)[:MAX_EDGES]]
        panel.add_collection(LineCollection(list(edges), color="0.7", linewidth=0.3, alpha=0.4))
        style = {"s": np.clip(12_000 / max(1, len(points)), 5, 50), "linewidth": 0, "zorder": 2}
        if labels:
            colours, legend_styles = _assign_label_colours(labels, sample_mask)
            panel.scatter(*points.T, c=list(colours), **style)
            add_legend(figure, legend_styles, marker="o", linestyle="")
        else:
            markers = panel.scatter(*points.T, c=degrees, norm="log", cmap="viridis", **style)
            figure.colorbar(markers, label="Degree", shrink=0.5, format="{x:g}").ax.minorticks_off()
        order = np.argsort(-degrees, kind="stable")
        _annotate_nodes(panel, points[order], subgraph.names[order])
        panel.set_axis_off()


def _assign_label_colours(
    labels: Labels, sample_mask: np.ndarray
) -> tuple[np.ndarray, dict[str, Style]]:
    """Return the colours of the nodes in `sample_mask`, and the legend's styles.

    The most frequent classes get one colour each. A multi-label node gets the least frequent's.
    """
    frequent_classes = np.argsort(-labels.indicator.sum(axis=0), kind="stable")[: len(COLOURS)]
    colours, names = np.full(len(sample_mask), GREY, object), {}
    for column, colour in zip(frequent_classes, COLOURS, strict=False):
        colours[labels.rows[labels.indicator[:, column]]] = colour
        names[colour] = fill(labels.classes[column], 40)
    names[GREY], colours = "(other or none)", colours[sample_mask]
    return colours, {name: {"color": c} for c, name in names.items() if c in colours}


def _annotate_nodes(panel: Axes, points: np.ndarray, names: np.ndarray) -> None:
    """Annotate the first `MAX_ANNOTATIONS` points whose text would not overlap an earlier one."""
    outline = [withStroke(linewidth=2, foreground="white")]
    min_distance, annotated = (0.16, 0.03) * np.ptp(points, axis=0), list[np.ndarray]()
    for point, name in zip(points, names, strict=True):
        if len(annotated) < MAX_ANNOTATIONS and all(
            (abs(point - other) > min_distance).any() for other in annotated
        ):
            annotated.append(point)
            text = panel.annotate(str(name)[:30], point, (3, 3), textcoords="offset points")
            text.set(fontsize=7, path_effects=outline)


def _project_to_2d(vectors: np.ndarray, seed: int) -> np.ndarray:
    """Return t-SNE coordinates of shape (n, 2), or the leading columns if n or dim is <= 2."""
    if min(vectors.shape) <= 2:
        return np.pad(vectors, [(0, 0), (0, 1)])[:, :2]
    perplexity = min(30, (len(vectors) - 1) / 3)
    return TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(vectors)
