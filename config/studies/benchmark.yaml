# Published splits, and the published results on them. docs/evaluation.md lists each file's source.
# A file with a URL is downloaded unless the `data` directory contains it.
study: benchmark
data: data
methods: [ensemble, l3, resource_allocation, adamic_adar, common_neighbours]

datasets:
  - name: HuRI
    path: benchmarks/interactomes/HuRI.csv
    url: https://raw.githubusercontent.com/spxuw/PPI-Prediction-Project/86f2a5b6c82efc668ddd04ef02732d3d7bc840dc/Edgelist/HuRI.csv
    sha256: c312a9ae5f24479944775287624604db6e449a435011874d201224263f3fdc4c
    cross_validate: rows
    seed: 123456789
    protocols: [all_pairs]
    references:
      - {metric: precision_at_500, value: 0.344, by: RNM}
      - {metric: aupr, value: 0.0584, by: RNM}
    separate_repeats: true

  - name: Arabidopsis
    path: benchmarks/interactomes/Arabidopsis.csv
    sha256: dd59bfb7923cb1987afb3f3452f0e3b233d666beee527b75e7d1ef113460242b
    cross_validate: rows
    seed: 123456789
    protocols: [all_pairs]
    references:
      - {metric: precision_at_500, value: 0.118, by: RNM}
      - {metric: aupr, value: 0.0442, by: RNM}

  - name: Yeast
    path: benchmarks/interactomes/Yeast.csv
    sha256: 34a53321870101de648cc4aa368a9f096f752d3efbe4ee095bc88bdf7276b8f6
    cross_validate: rows
    seed: 123456789
    protocols: [all_pairs]
    references:
      - {metric: precision_at_500, value: 0.055, by: RNM}
      - {metric: aupr, value: 0.0277, by: RNM}

  - name: HOGCN DTI
    references: [{metric: aupr, value: 0.937, by: "HOGCN, transcribed"}]
    folds:
      - train:
          path: benchmarks/hogcn/DTI/fold1/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold1/train.csv
          sha256: 64f9fdd8da56d356f5745252024df50def34143a72c7b20d2239b807d81c262d
        test:
          path: benchmarks/hogcn/DTI/fold1/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold1/test.csv
          sha256: 03d54c53f0993436a805315d71491cbe58e206795f7ebb0f4e26b446a5f24274
      - train:
          path: benchmarks/hogcn/DTI/fold2/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold2/train.csv
          sha256: 370dfcc9f379a7df3480a1f4e7c26e686f31539af938df3c45b00b5b475d7c72
        test:
          path: benchmarks/hogcn/DTI/fold2/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold2/test.csv
          sha256: b5249d7134ef1d30cdc78e80222f2a52b60d36e65370bd9afb61275d598a0820
      - train:
          path: benchmarks/hogcn/DTI/fold3/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold3/train.csv
          sha256: 6dae372a0e9e6a7e664f56ac25507b5dccfd4f714eea5abfa62c3118d05f77af
        test:
          path: benchmarks/hogcn/DTI/fold3/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold3/test.csv
          sha256: 888f7009f24cd8245e1e3053f7f2877c9a776284557466f4c0829348f4879287
      - train:
          path: benchmarks/hogcn/DTI/fold4/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold4/train.csv
          sha256: cd8b68d6911b9c1a210b9153b41fd288d9b447691a1de03bd8215d29b4d2d365
        test:
          path: benchmarks/hogcn/DTI/fold4/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold4/test.csv
          sha256: 95b1aa1452e98f462544f953b5600089696c832a0b47645828888a5eb2052a3c
      - train:
          path: benchmarks/hogcn/DTI/fold5/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold5/train.csv
          sha256: 2d2bba3db6f2cabe44b0c57aeb45cd94cc3a2bd51cc8180e4af1a10e77a2e63a
        test:
          path: benchmarks/hogcn/DTI/fold5/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/DTI/fold5/test.csv
          sha256: 4a9dd77aeecfffe9b5cd2b922b6bc18af5d0f47e4653627532cf1f08fabefdd4

  - name: HOGCN PPI
    references: [{metric: aupr, value: 0.930, by: "HOGCN, transcribed"}]
    folds:
      - train:
          path: benchmarks/hogcn/PPI/fold1/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold1/train.csv
          sha256: 4c5cc1f837e51bbc5b8b3199b4d8d7819d56022176b50313b9cd2721fceddfd9
        test:
          path: benchmarks/hogcn/PPI/fold1/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold1/test.csv
          sha256: d813c266679ce64b8c55b4d342d0ce2708e571754e30057a3187e0394d0ce52a
      - train:
          path: benchmarks/hogcn/PPI/fold2/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold2/train.csv
          sha256: 565eb4cc86a088789d49021e877a9cfc54a628f0747df9a3159952a997352a35
        test:
          path: benchmarks/hogcn/PPI/fold2/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold2/test.csv
          sha256: 093b4b4be664750dbc22bc3d778f8a9491cf3b7acc04af8ae8451ab25ba07d6d
      - train:
          path: benchmarks/hogcn/PPI/fold3/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold3/train.csv
          sha256: 225b84cca5174656218b7372f787ab2c3ea4bfe2990ab337349522c88f5bac62
        test:
          path: benchmarks/hogcn/PPI/fold3/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold3/test.csv
          sha256: 737e29c0ff8aa60267b780f57edf374cca0fad220a593616403f236fcb24eda6
      - train:
          path: benchmarks/hogcn/PPI/fold4/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold4/train.csv
          sha256: 640e4592ebf91bc69432d779d7a4870543b36d5ac2fe2bb7ebdfe26b212561fa
        test:
          path: benchmarks/hogcn/PPI/fold4/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold4/test.csv
          sha256: 02e3a3244c36ad3b83008afd60f49e3400c7a88027f136dc5e9d433993e07fa0
      - train:
          path: benchmarks/hogcn/PPI/fold5/train.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold5/train.csv
          sha256: d50af8edde4627ac7fece24f0ea782ab55ddc63fb9cea8a49bbd10d0bab47b48
        test:
          path: benchmarks/hogcn/PPI/fold5/test.csv
          url: https://raw.githubusercontent.com/kckishan/HOGCN-LP/b3f15bbcfa858bf328f30cb3769e45412adb749c/data/PPI/fold5/test.csv
          sha256: d691e2f2defd08af70238059c561e9bff7b64b4ca08a1c6e996c2e59a56fd88e

  - name: Citeseer, shared negatives
    path: benchmarks/citeseer/train_pos.txt
    sha256: 1e97ad3a73ecfeb69489aa6d92d02dc44c2925b4056a8e4cd4b548f1c0ebaa27
    features: benchmarks/citeseer/features.npz
    test: benchmarks/citeseer/test_pos.txt
    negatives: benchmarks/citeseer/test_neg.txt
    protocols: [pool]
    repeats: 5
    references: [{metric: mrr, value: 0.654, by: "LPFormer with features, transcribed"}]

  - name: Citeseer, HeaRT negatives
    path: benchmarks/citeseer/train_pos.txt
    sha256: 1e97ad3a73ecfeb69489aa6d92d02dc44c2925b4056a8e4cd4b548f1c0ebaa27
    features: benchmarks/citeseer/features.npz
    test: benchmarks/citeseer/test_pos.txt
    negatives: benchmarks/citeseer/heart_test_samples.npy
    protocols: [pool]
    repeats: 5
    references: [{metric: mrr, value: 0.287, by: "NCN with features, transcribed"}]

  - name: ogbl-ddi
    path: benchmarks/ogbl_ddi.npz
    sha256: 2ba844c4fe2406f837e49da8d9db7eea5691404ce9b6eba3430caa96847a82f3
    test: benchmarks/ogbl_ddi.npz
    protocols: [pool]
    repeats: 5
    references:
      - {metric: hits_at_20, value: 0.765, by: BUDDY}
      - {metric: hits_at_20, value: 0.823, by: NCN}
      - {metric: hits_at_20, value: 0.997, by: the leaderboard's best}

  - &gpcr
    name: GPCR, pairs
    path: benchmarks/gpcr/gpcr_admat_dgc.txt
    sha256: 49b2a8a0139dac3116399618bfefc9d1afcc276ce31b7de4e241d1b6e62ef8ab
    features: [benchmarks/gpcr/gpcr_simmat_dc.txt, benchmarks/gpcr/gpcr_simmat_dg.txt]
    cross_validate: cells
    references: [{metric: aupr, value: 0.716, by: NRLMF with similarities}]

  - <<: *gpcr
    name: GPCR, new drugs
    cross_validate: targets # The drugs are the matrix's columns.
    references: [{metric: aupr, value: 0.373, by: NRLMF with similarities}]

  - name: Cora
    <<: &cora
      path: formats/cora.npz
      url: https://raw.githubusercontent.com/shchur/gnn-benchmark/1e72912a0810cdf27ae54fd589a3b43358a2b161/data/npz/cora.npz
      sha256: 068e22d90c3849b4057dfb05851741428992af058efcd4e7ebb4186f3d581de2
    features: [*cora]
    test_fraction: 0.15
    # A plain random split, as in the reference, tests isolated nodes.
    protocols: [{name: with isolated nodes, isolated_nodes: include}, standard]
    references:
      - {metric: auc, value: 0.959, by: "WalkPool with features, transcribed; other splits"}
      - {metric: auc, protocol: standard}

  - name: CollegeMsg
    path: formats/CollegeMsg.txt.gz
    url: https://raw.githubusercontent.com/USFDataVisualization/Persistent-Homology-On-Time-Varying-Graphs/fb38be6585af192e481bab4efbae227d5b71ed23/data/CollegeMsg.txt.gz
    sha256: 50ae2d98ed3bad9ddb18dbd495a89e5e10cfb8f7e86932827db29fc41b41f9fa
    time: 3
    cutoff: 1086494993 # The 80th percentile of the edge timestamps.
    repeats: 5
    references: [{metric: auc}]

  - name: Lit-BM, by date
    path: graphs/lit_bm_17_with_date.tsv
    sha256: e183a015369e0f4925aadaeec24cb0ae25bfa24a52dc11274f808141ab88c426
    time: date
    repeats: 3
    protocols: [standard, degree]
    references: [{metric: auc}, {metric: auc, protocol: degree}]

  - name: Hetionet subset, clinical trials
    <<: &hetionet
      path: typed/hetionet_edges.tsv.gz
      sha256: a36f357d4ba2c933cd17f1a0a2482e00ed71ef1d173ce56f47f00429e508dc83
      node_types: typed/hetionet_nodes.tsv.gz
      target_relation: CtD
    test: typed/clinical_trials.tsv.gz
    references:
      - {metric: auc, value: 0.700, by: "Rephetio, on the whole graph and without its degree prior"}
      - {metric: aupr, value: 0.093, by: "Rephetio, on the whole graph and without its degree prior"}

  - name: Hetionet subset, held-out CtD
    <<: *hetionet
    repeats: 3
    protocols: [all_pairs]
    references: [{metric: aupr}]

  - name: UMLS
    path: typed/umls_train.tsv
    sha256: 873ef4925516b83e7f6f8cc02b4be51d848828710a7f65a956f0ac4a9e452f35
    relation: 2
    directed: true
    target_relation: all
    test: typed/umls_test.tsv
    validation: typed/umls_valid.tsv
    protocols: [ranking]
    references: [{metric: mrr, value: 0.94, by: ConvE}]
