"""The model contract, loading a user's file, feature extractors and the torch trainer."""
