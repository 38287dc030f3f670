"""Getting the text out of each format of document. `formats/document_types.py` says which files go to which."""
