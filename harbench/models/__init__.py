"""The model contract and a model's bundle. The folders hold the features and the estimators."""
