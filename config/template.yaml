# A hopepp study. Run it from the parent directory: hopepp run --cores 2
study: mine # The results go to results/<study>/.

datasets:
  - les_miserables # An example that needs no file. Replace it with your network:
  # - name: my network
  #   path: edges.csv     # Or url: and, to verify the download, sha256:
  #   source: gene_a      # The endpoint columns, if they are not detected.
  #   target: gene_b
  #   weight: score       # Weights are used only if you name their column.
  #   directed: false
  #   bipartite: true     # If that is not detected.
  #   time: date          # Hold out the newest edges, not random ones.
  #   features: [drugs.tsv]  # Node attributes, used by ensemble.
  #   labels: labels.tsv  # For the nodes task.

# `hopepp methods` lists them all. The first is compared with each of the others.
methods:
  - hopepp
  - rwr
  - katz
  - resource_allocation
  - preferential_attachment
  # - ensemble
  # - mine.py:score  # Your own function.
  # - {name: short walks, method: rwr, alpha: 0.5}

dims: [8, 16, 32] # Try up to 256 on thousands of nodes.
protocols: [standard] # Also: all_pairs, pool, ranking, degree, paper, bionev.
tasks: [links] # Add predictions for a report of predicted links, or nodes to classify labelled ones.
repeats: 10
test_fraction: 0.2
seed: 0
threads: 1 # Per job. Increase it for graphs of millions of edges.
