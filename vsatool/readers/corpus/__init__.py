"""Cutting files into documents, and assembling those into batches."""
