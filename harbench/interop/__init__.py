"""Datasets and their windows, in the types and formats of other libraries."""
