# Everything that the scripts import. A test keeps the versions equal to uv.lock's.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - defusedxml=0.7.1
  - jinja2=3.1.6
  - lazy-loader=0.6
  - networkx=3.7
  - requests=2.34.2
  - tabulate=0.10.0
  - pip
  # conda-forge lacks these versions for Python 3.15, or a package that they depend on.
  - pip:
      - charset-normalizer==3.5.3
      - faiss-cpu==1.16.1
      - filelock==4.7.0
      - llvmlite==0.50.0
      - markdown-it-py==4.4.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.5.5
      - pandas==3.1.2
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - seaborn==0.13.2
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - urllib3==2.8.1
      - xgboost==3.5.1; sys_platform == 'darwin'
      - xgboost-cpu==3.4.1; sys_platform != 'darwin'
      # Optional imports of Numba and scikit-learn, which would otherwise come from the host.
      - pyyaml==6.0.5
      - rich==15.0.0
