# Page views (PV) and unique visitors (UV) for each page and hour, without bots, from a web server's access log.
# Run the first command in a terminal of its own. After the import, the rows take a second or two.
#
#   build/bin/oncelog standalone --config examples/aggregates/page-views.yaml
#   build/bin/oncelog import /var/log/nginx/access.log --source web --config examples/aggregates/page-views.yaml
#   curl 'http://127.0.0.1:8090/v1/aggregates/page_views?sort=-pv&limit=10'
data_dir: ./data/page-views

sources:
  - {name: web, write_keys: [wk_test_123]}

flows:
  - name: people
    events: [$http_request]
    steps:
      - bots: {action: drop}

aggregates:
  - name: page_views
    flow: people
    # A page is what is fetched with success, and is no part of another page.
    where: >-
      properties.method == "GET" and properties.status in [200, 304]
      and not properties.path matches '(?i)\.(css|js|png|jpe?g|gif|ico|svg|ttf|woff2?)$'
    by: [properties.path]
    window: hour
    values:
      pv: count
      uv: distinct($user) # `import` makes a visitor of each address and user agent.
