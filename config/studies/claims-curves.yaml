# The paper's experiment on a finer grid of dimensions, to detect oscillation.
study: claims-curves
datasets: [drugbank_ddi, cora, flickr]
methods: [hopepp, rwr, katz]
dims: [8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256]
protocols: [paper]
keep_embeddings: false
