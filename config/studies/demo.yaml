# The paper's rules on two small graphs that need no download.
study: demo
datasets: [les_miserables, synthetic]
methods: [hopepp, rwr, katz]
dims: [4, 8, 16, 32]
protocols: [paper]
repeats: 10
