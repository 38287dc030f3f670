"""Telling a table from what surrounds it: separators, titles, headers, notes and totals."""
