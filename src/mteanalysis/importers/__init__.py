"""Reads the result files of other tools. One module a format; `formats.py` lists them."""
