applications:
  file: data/LoanStats3a.csv
  skip_rows: 1                      # a title line
  formats: {issue_d: "%b-%Y", earliest_cr_line: "%b-%Y"}
  missing: {mths_since_last_delinq: 0, mths_since_last_record: 0}   # early loans wrote 0 for "never"
  time: issue_d
  bad: "loan_status LIKE '%Charged Off'"      # also "Does not meet the credit policy. Status:Charged Off"
  good: "loan_status LIKE '%Fully Paid'"
  outcome_window: life              # every loan has ended, so the PD is a lifetime PD
  set_by_lender: [int_rate, grade, sub_grade, installment, funded_amnt, funded_amnt_inv]
  known_later: [total_rec_prncp, total_rec_int, total_rec_late_fee, recoveries, collection_recovery_fee]   # cash flows
  # Only what was known at the application. The file also has payments, recoveries and settlements.
  columns:
    - loan_amnt
    - term
    - purpose
    - annual_inc
    - verification_status
    - emp_length
    - home_ownership
    - dti
    - earliest_cr_line
    - inq_last_6mths
    - delinq_2yrs
    - mths_since_last_delinq
    - mths_since_last_record
    - pub_rec
    - pub_rec_bankruptcies
    - open_acc
    - total_acc
    - revol_bal
    - revol_util
  derive:
    loan_to_income: "loan_amnt / annual_inc"
    revolving_to_income: "revol_bal / annual_inc"
    open_share: "open_acc / total_acc"
  descriptions:
    loan_amnt: amount applied for
    annual_inc: stated annual income
    verification_status: whether the income was verified
    emp_length: years in employment
    dti: monthly debt payments relative to income
    earliest_cr_line: opening of the first credit line
    inq_last_6mths: credit enquiries in the last six months
    delinq_2yrs: delinquencies in the last two years
    mths_since_last_delinq: months since the last delinquency
    mths_since_last_record: months since the last public record
    pub_rec: derogatory public records
    pub_rec_bankruptcies: bankruptcies on public record
    open_acc: open credit lines
    total_acc: credit lines ever held
    revol_bal: revolving balance
    revol_util: share of the revolving limit in use
    loan_to_income: amount applied for relative to annual income
    revolving_to_income: revolving balance relative to annual income
    open_share: share of credit lines that are open
split:
  holdout_start: 2011-01-01
