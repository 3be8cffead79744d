scenarios:
  - name: two products fit
    turns:
      - {say: Show me orders for the wireless headphones, reply_has: [Aria Q7, Tonal Air 2]}
      - {say: the tonal ones, reply_has: 5001, reply_lacks: 5003}

  - name: two orders are on their way
    turns:
      - {say: where is my order, reply_has: [5005, 5006]}
      - {say: the one with the shoes, reply_has: ZX4471902}

  - name: a place in a list
    shop:
      orders:
        31: {placed: today - 2, status: shipped, tracking: RM111, items: {Cork Yoga Mat: 1}}
        32: {placed: today - 4, status: shipped, tracking: RM222, items: {Canvas Backpack: 1}}
    turns:
      - Show my orders, newest first
      - {say: track the second one, reply_has: RM222, reply_lacks: RM111}
      - {say: "no, the other order", reply_has: RM111}

  - name: a refund waits until the product is known
    turns:
      - {say: "My headphones are faulty, I want a refund", reply_has: [Aria Q7, Tonal Air 2], refunds_so_far: 0}
      - the Aria ones, all of it
      - yes
    refunds:
      - {order: 5003, amount: 240.00, status: pending_approval, reason: damaged}
