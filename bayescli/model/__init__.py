"""A classifier: its columns, densities and decision rule, and what it says of a row."""
