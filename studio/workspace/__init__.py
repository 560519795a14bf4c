"""What a user has open: models, a collection and photos, and the `.view` file that records them."""
