# The only study that may let the Katz series diverge. That needs a dense solve, so it uses the
# smallest of the networks on which these values of β are too large.
study: claims-katz
datasets: [drugbank_ddi]
methods:
  - hopepp
  - katz
  - {name: "Katz, β = 0.01 (divergent)", method: katz, beta: 0.01, allow_divergence: true}
  - {name: "Katz, β = 0.0728 (divergent)", method: katz, beta: 0.0728, allow_divergence: true}
dims: [8, 16, 32, 64, 128, 256]
protocols: [paper]
keep_embeddings: false
