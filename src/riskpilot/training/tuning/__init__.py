"""The search of the `best` preset: tree shapes at a high learning rate, then the rate and the rounds."""
