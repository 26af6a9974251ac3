"""Stacks: one model for each module, combined by a logistic model for each segment."""
