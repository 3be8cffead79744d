scenarios:
  - name: orders for a product that is only described
    turns:
      - {say: Show me orders for that flexible screen phone, reply_has: [5002, Nimbus Flex 3], reply_lacks: 5004}

  - name: what else came with a product
    turns:
      - {say: "What else was in the order with the lamp?", reply_has: [Mug, Knife]}

  - name: the items of the largest order
    turns:
      - {say: "What was in my most expensive order?", reply_has: [Nimbus Flex 3, Screen Protector]}

  - name: two questions in one message
    turns:
      - {say: "Where is order 5005, and do you ship to Canada?", reply_has: [ZX4471902, Canada]}

  - name: orders since an earlier purchase
    turns:
      - say: Which orders did I place after the one with the Aria Q7?
        reply_has: [5004, 5005, 5006]
        reply_lacks: [5001, 5002]

  - name: two months compared
    shop:
      orders:
        21: {placed: last_month_start, items: {Brass Desk Lamp: 1}}
        22: {placed: month_start, items: {Canvas Backpack: 1}}
    turns:
      - {say: "Did I spend more this month or last month? Give me both totals.", reply_has: [89.00, 55.00]}
