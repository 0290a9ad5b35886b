"""The libraries whose versions can change a number or a page."""

LIBRARIES = (
    "mteanalysis", "numpy", "pandas", "pyarrow", "scipy", "statsmodels", "matplotlib", "seaborn",
    "markdown-it-py", "jupytext", "papermill", "jupyter-book", "myst-nb", "sphinx",
    "sphinx-book-theme", "pydata-sphinx-theme", "dvc",
)  # fmt: skip
