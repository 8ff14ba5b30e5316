# From the checkout:  conda env create -f environment.yml && conda activate facepaper
name: facepaper
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - numpy>=2  # unpinned, dlib can pull in NumPy 1
  - dlib
  - filelock
  - ipykernel
  - ipywidgets
  - jinja2
  - joblib>=1.5
  - jupyterlab>=4
  - lazy-loader>=0.4
  - matplotlib-base>=3.8
  - nbformat
  - numba
  - openpyxl
  - pandas>=2.2
  - papermill>=2.7
  - pillow>=11.3
  - pooch
  - psutil
  - pygments
  - pyyaml
  - scikit-image
  - scikit-learn>=1.6
  - scipy
  - threadpoolctl
  - tqdm
  - typst-py>=0.14
  # facepaper itself. pip adds what is not above, such as its own pandoc and the tests' tools.
  - pip
  - pip:
      - -e .[test]
