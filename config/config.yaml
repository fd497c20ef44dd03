# The paper's experiment. README.md in this directory describes every key.
study: paper

datasets: [drugbank_ddi, cora, flickr]

# The first method is compared with each of the others.
methods: [hopepp, rwr, katz]
alpha: 0.85
sigma: 0.5
beta: null # 0.5/ρ(A) of each training graph

dims: [8, 16, 32, 64, 128, 256]
protocols: [paper]
test_fraction: 0.2
repeats: 10
seed: 0
