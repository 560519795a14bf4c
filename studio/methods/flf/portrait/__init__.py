"""FLF's `portrait` option, which decodes a head's landmarks and a shape-free texture, and joins them.

A linear model is fitted first, in closed form. The networks then learn what it cannot draw.
"""
