"""The neighbours page: a probe, and its nearest images by each code."""
