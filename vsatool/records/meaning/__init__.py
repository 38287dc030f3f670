"""Asking a store that was built with a sentence encoder. Other stores never import this."""
