"""Whom a policy affects, which features stand in for them, and what a fairer model would cost."""
