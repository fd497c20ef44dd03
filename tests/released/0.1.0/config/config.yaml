study: released
datasets: [{name: g, path: edges.csv}]
methods: [hopepp, prone]
dims: [2, 4]
repeats: 2
