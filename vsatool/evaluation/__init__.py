"""Marking a word store against synonym questions and rated pairs."""
