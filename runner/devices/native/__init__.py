"""Kernels that run on this CPU, inside a harness: what `host` and the models share."""
