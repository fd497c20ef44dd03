# Sweeps of α and σ.
study: claims-alpha
datasets: [drugbank_ddi, cora, flickr]
methods:
  - hopepp
  - {name: rwr twin, method: rwr, alpha: 0.5666666666666667} # 0.85 / (1 + 0.5)
  - hopepp:alpha=0.6
  - hopepp:alpha=0.99
  - hopepp:sigma=0.1
  - hopepp:sigma=2
  - rwr:alpha=0.25
  - rwr:alpha=0.4
  - rwr:alpha=0.7
  - rwr
  - rwr:alpha=0.95
  - rwr:alpha=0.99
dims: [16, 128]
protocols: [paper]
keep_embeddings: false
