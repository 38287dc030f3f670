"""Reading what users give: files, folders, pipes and data frames, as batches of records."""
