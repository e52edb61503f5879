"""Which steps pay, as held-out rows show."""
