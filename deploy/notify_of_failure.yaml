# First make a notification block, such as an e-mail or a webhook, and put its id below.
name: Tell of a run of patrec that went wrong
trigger:
  type: event
  posture: Reactive
  match:
    prefect.resource.id: prefect.flow-run.*
  match_related:
    prefect.resource.role: tag
    prefect.resource.id: prefect.tag.patrec
  expect: [prefect.flow-run.Failed, prefect.flow-run.Crashed, prefect.flow-run.SomePagesFailed]
actions:
  - type: send-notification
    block_document_id: 00000000-0000-0000-0000-000000000000
    subject: "patrec: {{ flow_run.state.name }}"
    body: "The run {{ flow_run.name }} ended as {{ flow_run.state.name }}: {{ flow_run | ui_url }}"
