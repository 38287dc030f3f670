"""From text to words, numbers and dates."""
