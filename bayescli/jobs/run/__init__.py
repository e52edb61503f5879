"""Where work runs, and who hears of it."""
