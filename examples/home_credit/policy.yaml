# An illustration, not Home Credit's own policy.
rules:
  - decline_if: "bureau_AMT_CREDIT_SUM_OVERDUE_max_all > 1000"
    reason: Arrears with another lender
    if_null: pass                   # no bureau record is no arrears
  - decline_unless: "annuity_to_income <= 0.5"
    reason: Repayments too high for income
  - review_if: "AMT_CREDIT > 1800000"
    reason: Large loan
segments:
  - name: revolving
    when: "NAME_CONTRACT_TYPE = 'Revolving loans'"
    approve: {approval_rate: 0.85}
approve: {approval_rate: 0.75}
review: {capacity: 0.05}
