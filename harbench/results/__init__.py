"""Runs, their records and their scores. Reading these needs no runner."""
