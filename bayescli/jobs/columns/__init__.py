"""Which column is the label, which are features, and why the others are left out."""
