"""A model against rows: its errors, cross-validation and drift."""
