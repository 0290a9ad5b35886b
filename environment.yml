# conda env create -f environment.yml && conda activate mteanalysis && mte build
name: mteanalysis
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - git
  - make
  - defusedxml>=0.7.1
  - dvc>=3.60,<4
  - ipykernel>=6.29
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4
  - jupytext>=1.16
  - markdown-it-py>=3
  - markupsafe>=2.1
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbformat>=5.10
  - numpy>=2
  - openpyxl>=3.1
  - pandas>=3
  - papermill>=2.6
  - pyarrow>=17
  - pydantic>=2.9
  - pyyaml>=6
  - rich>=13
  - scipy>=1.14
  - seaborn-base>=0.13.2
  - statsmodels>=0.14.5
  - traitlets>=5.14
  - typer>=0.27.3
  - zstandard>=0.22
  - pip
  - pip:
      - sphinx-mathjax-offline>=0.0.2
      - --editable .
