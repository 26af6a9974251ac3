# Approve each loan that is expected to bring in more than it loses, before any cost.
approve: {expected_profit: 0}
money:
  amount: funded_amnt
  rate: int_rate                    # "10.65%" is read as 0.1065
  term: term                        # " 36 months" is read as 36
  cash_flows:                       # exposure, LGD and early repayment are fitted to these, by term
    principal: total_rec_prncp
    interest: total_rec_int + total_rec_late_fee
    recoveries: recoveries - collection_recovery_fee
