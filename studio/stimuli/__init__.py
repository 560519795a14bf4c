"""Making sets of stimuli from many photos: morph continua and averages, with tables of what each file is."""
