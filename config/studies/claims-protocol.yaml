# Alternative interpretations of the paper's "dot (Hadamard) product".
study: claims-protocol
datasets: [drugbank_ddi, cora, flickr]
methods: [hopepp, rwr, katz]
dims: [128]
protocols:
  - paper
  - &base {name: unit rows, features: dot, unit_rows: true, classifier: test, isolated_nodes: include}
  - {<<: *base, name: source·target, features: own, unit_rows: false}
  - {<<: *base, name: Hadamard, features: hadamard, unit_rows: false}
  - {<<: *base, name: "Hadamard, unit rows", features: hadamard}
  - bionev
keep_embeddings: false
