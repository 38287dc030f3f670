"""Making a table or corpus store. Each part of the input becomes one segment."""
