"""Figures and tables at print size, and the files that they are saved as."""
