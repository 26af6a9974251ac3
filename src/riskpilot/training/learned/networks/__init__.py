"""What the sequence model and the autoencoder share. Only `descent` and `architectures` import JAX."""
