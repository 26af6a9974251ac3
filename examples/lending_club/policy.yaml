# Approve each loan that is expected to pay for its losses and for money that costs 8% a year.
approve: {expected_profit: 0}
money:
  amount: funded_amnt
  rate: int_rate
  term: term
  funding_cost: 0.08
  cash_flows:
    principal: total_rec_prncp
    interest: total_rec_int + total_rec_late_fee
    recoveries: recoveries - collection_recovery_fee
  # For the largest amount: all debt payments within 40% of monthly income. dti is in per cent.
  affordable_instalment: (0.4 - dti / 100) * annual_inc / 12
