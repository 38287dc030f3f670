"""Listing a folder's files, and reading them in groups."""
