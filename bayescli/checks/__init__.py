"""What is said or refused about rows and columns. Nothing here reads a table or fits a model."""
