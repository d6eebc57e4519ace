"""Turns text into IDs, document offsets and a vocabulary. It opens no files."""
