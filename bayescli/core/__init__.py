"""The mathematics, on arrays: no files, no flags, no printing, no pandas."""
