"""`train`, presets, sweeps and the run folder. Nothing here knows a particular method."""
