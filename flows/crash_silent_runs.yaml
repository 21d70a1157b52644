# A run whose machine died says nothing more, and would stay Running and block its schedule.
name: Crash runs of patrec that have gone silent
trigger:
  type: event
  posture: Proactive
  match:
    prefect.resource.id: prefect.flow-run.*
  match_related:
    prefect.resource.role: tag
    prefect.resource.id: prefect.tag.patrec
  after: [prefect.flow-run.heartbeat]
  expect: [prefect.flow-run.*]
  for_each: [prefect.resource.id]
  threshold: 1
  within: 100  # seconds: three heartbeats, with PREFECT_FLOWS_HEARTBEAT_FREQUENCY=30
actions:
  - type: change-flow-run-state
    state: CRASHED
    message: No heartbeat came. The next run carries on from the last shard that was committed.
