"""What loans earn and lose: fitted on the training rows, and checked on the holdout."""
