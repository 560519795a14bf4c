"""The open page: choosing a collection and models, and how they were read. Only the app has it."""
