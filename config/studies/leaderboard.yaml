# Every type of method at its defaults, under the standard protocol and two harder ones.
study: leaderboard
datasets: [drugbank_ddi, cora, flickr]
methods:
  - ensemble
  - hopepp
  - rwr
  - katz
  - adjacency
  - eigenmaps
  - prone
  - katz_score
  - rwr_score
  - common_neighbours
  - adamic_adar
  - resource_allocation
  - preferential_attachment
dims: [128]
protocols: [standard, degree, {name: ranking, ranked_nodes: 100}]
keep_embeddings: false
