"""Fitted models that are kept, exported and used on new recordings."""
