"""The swap page: two faces, each warped to the shape of the other."""
