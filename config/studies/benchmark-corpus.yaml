# The target `corpus`: networks from many fields, from microgravitas/network-corpus at fde5659, which
# credits their origins. Copy them from its networks/ directory to corpus/ in the `data` directory.
study: benchmark-corpus
data: data
methods:
  - ensemble
  - hopepp
  - rwr
  - katz
  - common_neighbours
  - adamic_adar
  - resource_allocation
  - preferential_attachment
  - jaccard
  - l3
test_fraction: 0.1
repeats: 2

datasets:
  - {name: ecoli-transcript, path: corpus/ecoli-transcript.txt.gz}
  - {name: muenchen-bahn, path: corpus/muenchen-bahn.txt.gz}
  - {name: football, path: corpus/football.txt.gz}
  - {name: foodweb-otago, path: corpus/foodweb-otago.txt.gz}
  - {name: capitalist, path: corpus/capitalist.txt.gz}
  - {name: airlines, path: corpus/airlines.txt.gz}
  - {name: euroroad, path: corpus/euroroad.txt.gz}
  - {name: cpan-authors, path: corpus/cpan-authors.txt.gz}
  - {name: celegans, path: corpus/celegans.txt.gz}
  - {name: BioGrid-Affinity-Capture-Luminescence, path: corpus/BioGrid-Affinity-Capture-Luminescence.txt.gz}
  - {name: Y2H_union, path: corpus/Y2H_union.txt.gz}
  - {name: netscience, path: corpus/netscience.txt.gz}
  - {name: ia-infect-dublin, path: corpus/ia-infect-dublin.txt.gz}
  - {name: soc-wiki-Vote, path: corpus/soc-wiki-Vote.txt.gz}
  - {name: bitcoin-otc-negative, path: corpus/bitcoin-otc-negative.txt.gz}
  - {name: foodweb-caribbean, path: corpus/foodweb-caribbean.txt.gz}
  - {name: columbia-mobility, path: corpus/columbia-mobility.txt.gz}
  - {name: ia-email-univ, path: corpus/ia-email-univ.txt.gz}
  - {name: boards_gender_2m, path: corpus/boards_gender_2m.txt.gz}
  - {name: eva-corporate, path: corpus/eva-corporate.txt.gz}
  - {name: ia-reality, path: corpus/ia-reality.txt.gz}
  - {name: web-EPA, path: corpus/web-EPA.txt.gz}
  - {name: moreno_health, path: corpus/moreno_health.txt.gz}
  - {name: Opsahl-socnet, path: corpus/Opsahl-socnet.txt.gz}
  - {name: pollination-carlinville, path: corpus/pollination-carlinville.txt.gz}
  - {name: openflights, path: corpus/openflights.txt.gz}
  - {name: web-california, path: corpus/web-california.txt.gz}
  - {name: mousebrain, path: corpus/mousebrain.txt.gz}
  - {name: soc-hamsterster, path: corpus/soc-hamsterster.txt.gz}
  - {name: bitcoin-otc-positive, path: corpus/bitcoin-otc-positive.txt.gz}
  - {name: ratbrain, path: corpus/ratbrain.txt.gz}
  - {name: AS-oregon-2, path: corpus/AS-oregon-2.txt.gz}
  - {name: soc-advogato, path: corpus/soc-advogato.txt.gz}
