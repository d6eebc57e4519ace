"""Turns sequence into sorted blocks of counts. It knows codes, but no words or measures."""
