"""From tables to datasets: the roles of columns, the pass over the blocks, and the threads that make it."""
