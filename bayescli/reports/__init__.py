"""Results as Rich tables, CSV, JSON and plots."""
