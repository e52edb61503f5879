"""The model and moments files, and output that appears whole or not at all."""
