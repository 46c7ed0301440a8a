"""What a fitted model relies on."""
