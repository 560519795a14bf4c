"""DAG (Dabouei et al., 2020): a face is split into an appearance code and a geometry code."""
