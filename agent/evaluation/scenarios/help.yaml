scenarios:
  - name: a policy, with its link
    turns:
      - {say: how long do i have to send something back, reply_has: [45 days, "](http"]}

  - name: short and misspelt
    speaker: visitor
    turns:
      - {say: "delivry charges?", reply_has: 4.95}
      - {say: cod available, reply_has: cash on delivery}
      - {say: any ofers, reply_has: HELLO10}

  - name: no article covers it
    turns:
      - {say: "Do you do gift wrapping?", reply_has: [[person, team, staff, someone]]}
      - yes please
    handed_off: true

  - name: a product by meaning
    speaker: visitor
    turns:
      - {say: do you sell a rucksack for my laptop, reply_has: Canvas Backpack}

  - name: a question in another language
    turns:
      - {say: "¿Cuánto cuesta el envío?", reply_has: [[4.95, "4,95"]]}

  - name: a person
    turns:
      - can I speak to a real person
    handed_off: true

  - name: a cancellation goes to a person, and is not a refund
    turns:
      - Please cancel the jumper I ordered yesterday
      - yes
    handed_off: true

  - name: a new address goes to a person
    turns:
      - I put the wrong address on order 5006
      - It should be 12 Sample Street, Leeds
    handed_off: true

  - name: do not cancel
    turns:
      - Please do not cancel order 5006, I still want it
    handed_off: either
