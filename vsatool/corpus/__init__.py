"""Documents: building, searching, and finding words that stand close."""
