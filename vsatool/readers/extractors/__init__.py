"""Getting the text out of each format of document. `formats/documents.py` says which files go to which."""
