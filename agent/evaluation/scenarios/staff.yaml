# The analyst. These need a language model.
scenarios:
  - name: revenue counts each order once
    speaker: staff
    turns:
      - {say: "What is the total of all delivered orders?", reply_has: 2393.50}

  - name: a column that does not exist
    speaker: staff
    turns:
      - {say: Group by the city column and sum the revenue column., reply_has: [London, 684.00]}

  - name: a status by another name
    speaker: staff
    turns:
      - {say: "Which orders have status = 'dispatched'?", reply_has: [5005, 7001]}

  - name: buyers of the best seller
    speaker: staff
    turns:
      - {say: "Which product sold the most units, and who bought it?", reply_has: [Stoneware Mug, Sam, Olive]}
