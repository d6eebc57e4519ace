"""The studies of Rosenfeld 1996: information by distance, held-out entropy, trigger pairs."""
