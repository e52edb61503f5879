"""What follows from a model in closed form: error rates, boundaries, canonical variates and tests."""
