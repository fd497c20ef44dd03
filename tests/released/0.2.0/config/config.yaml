study: released
datasets:
  - {name: arcs, path: arcs.csv, directed: true, weight: weight}
  - {name: dated, path: dated.csv, time: date}
  - {name: targets, path: targets.csv, bipartite: true, features: drugs.csv}
  - {name: published, path: train.csv, test: test.csv}
methods: [hopepp, eigenmaps]
dims: [2, 4]
repeats: 2
