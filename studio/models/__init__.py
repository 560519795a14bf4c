"""What a model is: the protocol, our checkpoints, users' own models and files of codes."""
