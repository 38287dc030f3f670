"""Terms, their counts and their positions: what corpora, tables' text columns and word models share."""
