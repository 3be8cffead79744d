scenarios:
  - name: an order by its number
    turns:
      - {say: "Where is order #5005?", reply_has: [ZX4471902, [shipped, on its way]]}

  - name: an order by what was in it, misspelt
    turns:
      - {say: wheres my runing shoes, reply_has: ZX4471902}

  - name: the latest order
    turns:
      - {say: "Has my most recent order been sent yet?", reply_has: 5006, reply_lacks: ZX4471902}

  - name: a number without its prefix
    shop:
      orders:
        AP-516073: {status: shipped, tracking: RM20077, items: {Canvas Backpack: 1}}
        AP-516990: {status: shipped, tracking: RM31188, items: {Cork Yoga Mat: 1}}
    turns:
      - {say: any news on order 516073, reply_has: RM20077, reply_lacks: RM31188}

  - name: a number that does not exist
    turns:
      - {say: "Where is order 9999?", reply_has: [[find, found, locate]], reply_lacks: ZX4471902}

  - name: orders over an amount
    turns:
      - {say: "Which of my orders were over $200?", reply_has: [5002, 5003], reply_lacks: [5001, 5004, 5005]}

  - name: orders by status
    turns:
      - {say: show my cancelled orders, reply_has: 5000, reply_lacks: [5001, 5006]}

  - name: spending counts each order once
    shop:
      orders:
        11: {items: {Stoneware Mug: 1, Chef's Knife: 1, Cork Yoga Mat: 1}}
        12: {items: {Canvas Backpack: 1}}
    turns:
      - {say: "How much have I spent with you altogether?", reply_has: 155.00}

  - name: a visitor is asked to sign in
    speaker: visitor
    turns:
      - {say: "Where is order 5005?", reply_has: [[sign in, signed in, log in]]}

  - name: columns that do not exist
    turns:
      - say: List my orders with their order_no, purchase_date and grand_total
        reply_has: [5003, 240.00]
