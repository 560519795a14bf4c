"""A collection's codes, with their nearest neighbours and their maps in two dimensions."""
