# An illustration, not the bank's own policy.
rules:
  - decline_if: "transactions_balance_min_all < 0"
    reason: Account overdrawn in the past
  - review_if: "amount > 400000"
    reason: Loan above 400,000 crowns
approve: {costs: {approved_bad: 5, declined_good: 1}}
review: {capacity: 0.1}
