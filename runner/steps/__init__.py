"""Compiles a plan into build and run steps, as plain data."""
