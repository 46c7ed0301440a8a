"""The dataset cards."""
