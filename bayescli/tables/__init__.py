"""From files and DataFrames to blocks of arrays. Only this package parses tables."""
