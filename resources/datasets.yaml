# The datasets that a config can name. `printed` is the nodes and edges in the paper's Table 1.

drugbank_ddi: # Yue et al. 2020, from DrugBank
  title: DrugBank DDI
  url: https://raw.githubusercontent.com/xiangyue9607/BioNEV/bf685e44f665bcb3afbde78fb1be0a966aa9c2bc/data/DrugBank_DDI/DrugBank_DDI.edgelist
  sha256: c951f0e11738f307c6726ef4c903dbfc8b47258aa3ac4a8e704120cebcd6c43d
  node_names:
    url: https://raw.githubusercontent.com/xiangyue9607/BioNEV/bf685e44f665bcb3afbde78fb1be0a966aa9c2bc/data/DrugBank_DDI/node_list.txt
    sha256: 00fa842a44d648231a07f469023e921e09041a4efe050caabe5b4d0db23e4f63
  printed: [2191, 240027]

cora: # The LINQS Cora citation network
  title: Cora
  url: https://raw.githubusercontent.com/tkipf/pygcn/1600b5b748b3976413d1e307540ccc62605b4d6d/data/cora/cora.cites
  sha256: ec1a372391b7f0f60a6aff0084e8abd8f19f0faa7e1f2441a41c492042d5945e
  printed: [2708, 10556]

flickr: # Huang et al. 2017
  title: Flickr
  url: https://raw.githubusercontent.com/xhuang31/LANE/93afd69f23dc5160694dbf0fa212b2b02b3d6e41/Flickr.mat
  sha256: 1493f3f261395b232dd37845beae9215c0abccc9d63902a3cc0af7fd4f0972cd
  labels:
    url: https://raw.githubusercontent.com/xhuang31/LANE/93afd69f23dc5160694dbf0fa212b2b02b3d6e41/Flickr.mat
    sha256: 1493f3f261395b232dd37845beae9215c0abccc9d63902a3cc0af7fd4f0972cd
  printed: [7575, 239738]

les_miserables: # Knuth 1993, as networkx ships it
  title: Les Misérables
  example: les_miserables

synthetic: # Eight planted communities of 60 nodes, from a fixed seed
  title: Synthetic communities (generated)
  example: planted_partition
