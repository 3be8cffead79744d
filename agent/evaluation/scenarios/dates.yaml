scenarios:
  - name: last month includes both its ends
    shop:
      orders:
        8101: {placed: last_month_start - 1, items: {Stoneware Mug: 1}}
        8102: {placed: last_month_start, items: {Stoneware Mug: 1}}
        8103: {placed: month_start - 1, items: {Stoneware Mug: 1}}
        8104: {placed: month_start, items: {Stoneware Mug: 1}}
    turns:
      - {say: "What did I order last month?", reply_has: [8102, 8103], reply_lacks: [8101, 8104]}
      - {say: "and this month?", reply_has: 8104, reply_lacks: [8101, 8102]}

  - name: last week is Monday to Sunday
    shop:
      orders:
        8201: {placed: week_start - 8, items: {Stoneware Mug: 1}}
        8202: {placed: week_start - 7, items: {Stoneware Mug: 1}}
        8203: {placed: week_start - 1, items: {Stoneware Mug: 1}}
        8204: {placed: week_start, items: {Stoneware Mug: 1}}
    turns:
      - {say: show me my orders from last week, reply_has: [8202, 8203], reply_lacks: [8201, 8204]}

  - name: this year begins on the first of January
    shop:
      orders:
        8301: {placed: year_start - 1, items: {Aria Q7: 1}}
        8302: {placed: year_start, items: {Canvas Backpack: 1}}
        8303: {placed: today, items: {Stoneware Mug: 1}}
    turns:
      - {say: how much did i spend this year, reply_has: 69.00}

  - name: the last ten days
    turns:
      - {say: orders in the last 10 days, reply_has: [5004, 5005, 5006], reply_lacks: 5003}
