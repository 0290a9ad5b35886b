"""The dataset format, and the tables of known experiments, cores and variants."""
