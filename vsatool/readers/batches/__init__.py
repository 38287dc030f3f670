"""What every reader yields: records, column by column."""
