"""The query tree, and the one parser that makes it. docs/queries.md describes the language."""
