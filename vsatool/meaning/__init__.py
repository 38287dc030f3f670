"""Sentence encoders: finding a model, cutting texts to fit it, and turning each passage into 1,024 bits."""
