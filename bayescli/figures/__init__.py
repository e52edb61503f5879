"""Figures from scored rows, which training and measuring share."""
