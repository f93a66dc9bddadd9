# Who viewed my profile in the last 90 days, by the job title that the viewer had at the time.
# Run the first command in a terminal of its own. After the import, the rows take about ten seconds, since the join waits for edits.
#
#   build/bin/oncelog standalone --config examples/aggregates/profile-views.yaml
#   python3 examples/aggregates/make_events.py profiles > profiles.jsonl
#   build/bin/oncelog import profiles.jsonl --source app --config examples/aggregates/profile-views.yaml
#   curl 'http://127.0.0.1:8090/v1/aggregates/profile_viewers?by.properties.profileId=u1&sort=-viewers'
data_dir: ./data/profile-views

sources:
  - {name: app, write_keys: [wk_test_123]}

flows:
  - name: views
    events: [Profile Viewed]
    steps:
      # A profile edit is an `identify` call. A view waits this long for edits that were made before it.
      - join: {events: [$identify], value: traits.title, into: viewerTitle, wait: 3s}

aggregates:
  - name: profile_viewers
    flow: views
    by: [properties.profileId, viewerTitle]
    window: last 90 days
    values:
      views: count
      viewers: distinct(userId)
