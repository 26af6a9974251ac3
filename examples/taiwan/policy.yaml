# An illustration, not the issuer's own policy. Here "approve" keeps a card's limit open for another month.
rules:
  - decline_if: "X6 >= 3"
    reason: Three or more months behind on the latest bill
  - review_if: "utilisation > 1.2"
    reason: Bill more than 20% over the limit
segments:
  - name: large limits              # a default costs more here, so fewer are tolerated
    when: "X1 >= 300000"
    approve: {bad_rate: 0.08}
approve: {approval_rate: 0.7, bad_rate: 0.15}
review: {capacity: 0.05}
