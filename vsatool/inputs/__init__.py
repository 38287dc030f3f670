"""Reading what users give: files, tables, documents, numbers, dates and questions, and the one tokenizer."""
