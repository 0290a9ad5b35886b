"""Speed and memory against their targets, each beside its peer in the same run: `make bench`."""
