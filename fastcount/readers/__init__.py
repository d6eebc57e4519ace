"""Reads users' files into a `Corpus`. docs/reading.md states the rules."""
