# Node classification, which the paper leaves as future work.
study: classification
datasets: [flickr]
tasks: [nodes]
methods: [hopepp, rwr, katz, eigenmaps, prone]
dims: [128]
