# From the checkout:  conda env create -f environment.yml && conda activate facepaper
name: facepaper
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - numpy>=2  # unpinned, dlib can pull in NumPy 1
  - dlib
  - ipykernel
  - ipywidgets
  - jinja2
  - joblib>=1.5
  - jupyterlab>=4
  - matplotlib-base>=3.8
  - nbformat
  - numba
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
  # tests
  - hatchling
  - mypy
  - nbval=0.11.0
  - pytest
  - pytest-xdist
  - ruff
  # facepaper itself, which brings its own pandoc
  - pip
  - pip:
      - -e .
