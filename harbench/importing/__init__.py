"""Users' own recordings. `signals` and `event_logs` read them, and `dataset` stores them."""
