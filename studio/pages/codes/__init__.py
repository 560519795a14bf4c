"""The codes page: a decoded mix of d, s and l from several images."""
