"""The benchmark cases that `make bench` runs."""
