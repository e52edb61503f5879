"""The one way from a table to rows, with the choice of columns and the checks on the way."""
