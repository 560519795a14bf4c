"""A file for each figure or table, or for a few that share their code. `catalogue.py` names them."""
