"""FLF (Liu et al., 2019): an image is split into d (who or what), s (its labels) and l (the rest)."""
