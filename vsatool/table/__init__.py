"""Rows: typing columns, building, searching and matching."""
