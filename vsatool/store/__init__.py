"""The file format, and the only code that writes durably. docs/store-format.md describes the bytes."""
