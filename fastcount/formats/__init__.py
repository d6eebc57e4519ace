"""File formats of results and of saved corpora, tables and models, and their display."""
