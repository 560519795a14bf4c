"""The scores page: `evaluate` for the open models and collection. Only the app has it."""
