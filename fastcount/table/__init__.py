"""Tables of pair counts: counted, held, saved or summed, and what is read off them."""
