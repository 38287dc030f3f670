"""Answering a query: filters, scorers, the one top-k, and passages."""
