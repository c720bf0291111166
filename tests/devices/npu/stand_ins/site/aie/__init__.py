"""Stands in for the Python package of mlir-aie."""
