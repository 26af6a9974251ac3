"""Choosing features inside the folds, and comparing the variants that use fewer."""
