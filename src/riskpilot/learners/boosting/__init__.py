"""Gradient boosting, whichever library grows the trees: bins, folds, bags, early stopping and the forest."""
