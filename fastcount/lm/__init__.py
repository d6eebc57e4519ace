"""A maximum-entropy language model with triggers, over a Kneser-Ney trigram."""

from fastcount.lm.model import Model, load
from fastcount.lm.training import train

__all__ = ["Model", "load", "train"]
