"""Fitting a lending policy to out-of-fold PDs, and measuring what it does."""
