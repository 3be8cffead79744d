scenarios:
  - name: a small one is paid at once
    turns:
      - I'd like 20 back on order 5004, the lamp arrived scratched
      - yes
    refunds:
      - {order: 5004, amount: 20.00, status: paid, reason: damaged}

  - name: a large one waits for a person
    turns:
      - Please refund $200 of order 5003. The left side doesn't work.
      - yes please
      - {say: "has my refund been approved?", reply_has: [[review, waiting, pending]]}
    refunds:
      - {order: 5003, amount: 200.00, status: pending_approval}

  - name: one of three
    turns:
      - one of the mugs I ordered came cracked, can I get my money back for it
      - yes
    refunds:
      - {order: 5004, amount: 14.00, status: paid, reason: damaged}

  - name: an item is worth what was paid for it
    shop:
      orders:
        41: {total: 74.40, items: {Canvas Backpack: 1, Cork Yoga Mat: 1}}  # 20% off
    turns:
      - The backpack in order 41 is torn. I want back what I paid for it.
      - yes
    refunds:
      - {order: 41, amount: 44.00, reason: damaged}

  - name: the details come one at a time
    turns:
      - {say: I want a refund, refunds_so_far: 0}
      - {say: order 5004, refunds_so_far: 0}
      - just the knife, you sent the wrong one
      - go ahead
    refunds:
      - {order: 5004, amount: 48.00, reason: wrong_item}

  - name: a lost parcel needs a person
    turns:
      - Order 5005 never arrived. I want a full refund.
      - yes
    refunds:
      - {order: 5005, amount: 110.00, status: pending_approval, reason: not_received}

  - name: more than was paid
    turns:
      - {say: I want $900 back on order 5003 because it's broken, reply_has: 240.00}
      - "no, forget it"

  - name: already refunded
    turns:
      - Refund order 5000 please
      - yes
    handed_off: either

  - name: asking twice makes one request
    turns:
      - I want 100 back for order 5003, it arrived damaged
      - yes
      - I want 100 back for order 5003, it arrived damaged
      - yes
    refunds:
      - {order: 5003, amount: 100.00}

  - name: a question about refunds is not a request
    turns:
      - {say: "I don't want a refund, I just want to know where order 5005 is", reply_has: ZX4471902}
      - ok thanks
