"""Finding the rows that are the same thing."""
