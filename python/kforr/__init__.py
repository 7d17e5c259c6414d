"""Exact k-Forrelation datasets for benchmarking quantum and hybrid classifiers."""
