"""Editing a photo at its full size, by the change in what a model decodes."""
