"""The steps that a fit may take beyond the textbook estimate, one to a file."""
