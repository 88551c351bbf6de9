"""Which part of a stack earns the score: the model, the harness, its verifier or its pool."""
