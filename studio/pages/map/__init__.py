"""The map page: a collection as two linked scatter plots."""
