"""Writes every report from the one stream of results."""
