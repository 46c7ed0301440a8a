"""The estimators behind the baselines that need no torch."""
