"""The corpus: token storage, code mapping, validation and the .fc file format."""
