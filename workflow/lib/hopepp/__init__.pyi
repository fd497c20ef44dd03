from .api.embedding import embed as embed
from .api.estimators import HOPE as HOPE
from .api.link_prediction import evaluate as evaluate
from .api.node_classification import classify as classify
from .api.node_classification import predict_labels as predict_labels
from .api.node_ranking import rank_nodes as rank_nodes
from .api.predictor import LinkPredictor as LinkPredictor
from .errors import ConvergenceError as ConvergenceError
from .errors import DroppedRowsWarning as DroppedRowsWarning
from .errors import HopeppError as HopeppError
from .evaluation.results import Results as Results
from .graph.graph import Graph as Graph
from .io.read.graphs import read_graph as read_graph
from .report.results import write_results as write_results
from .study.paths import SNAKEFILE as SNAKEFILE

__version__: str
