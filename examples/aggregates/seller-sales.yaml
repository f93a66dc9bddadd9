# Each seller's sales so far today. An order names only its shop; a table says whose shop that is.
# Run the first command in a terminal of its own. After the import, the rows take a second or two.
#
#   build/bin/oncelog standalone --config examples/aggregates/seller-sales.yaml
#   python3 examples/aggregates/make_events.py orders > orders.jsonl
#   build/bin/oncelog import orders.jsonl --source app --config examples/aggregates/seller-sales.yaml
#   curl 'http://127.0.0.1:8090/v1/aggregates/seller_sales?window=current&by.shop.seller=s1'
data_dir: ./data/seller-sales

sources:
  - {name: app, write_keys: [wk_test_123]}

flows:
  - name: sales
    events: [Order Completed]
    steps:
      - lookup:
          file: examples/aggregates/shops.csv
          key: properties.shopId
          column: id
          columns: [name, seller]
          into: shop

aggregates:
  - name: seller_sales
    flow: sales
    by: [shop.seller]
    window: day
    time_zone: Asia/Shanghai
    keep: 7d
    values:
      orders: count
      revenue: sum(properties.total)
      buyers: distinct(userId)
      best_shops: top2(shop.name)
