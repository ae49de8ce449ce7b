name: Bestellungen für 東京
description: Every key of the format, once.
queue: erp
priority: Real Time
max_processes: 3
web_service: true
deadline: 2h
input:
  type: object
  properties:
    order: {$ref: "#/$defs/number"}
  $defs:
    number: {type: integer}
triggers:
  - {cron: 30 2 * * *, timezone: Europe/Berlin, calendar: business, input: {order: 1}, missed: 3, overlap: skip}
  - {event: order.paid, when: "{{ input.order > 0 }}", in_sequence: true}
  - {model: auth.User, when: created}
  - {file: /srv/inbox/*.csv}
transitions:
  - name: list
    description: Prints the parcels
    script: |
      #!/bin/sh
      echo "<root><item n='${#1}'/></root>"  # {{ stays text }}
    args: ["{{ input.order }}", "", " padded ", "two\nlines"]
    env: {LANG: C, ZIP: 01234, TOKEN: "{{ secrets.carrier }}"}
    output: xml
  - name: nap
    after: list
    for_each: "{{ outputs.list | xpath('/root/item/@n') }}"
    command: [echo, 007, 1.10, yes, true, "Grüße 😀", "{{ item }}"]
    queue: labels
    key: "{{ index }}"
    max_parallel: 2
    tolerate: 1
    retries: 3
    retry_delay: [10s, 1m]
    timeout: 5m
    estimate: 1m30s
  - name: report
    after: [nap]
    outcome: not_failed
    when: "{{ outputs.nap | length > 0 }}"
    call: tests.workflows.conftest.report
    with: {count: "{{ outputs.nap | length }}", nested: {day: 2027-01-04, none: null, ratio: 1.5, "on": true}}
    queue: "{{ input.lane | default('erp') }}"
    retry_delay: 10s
    secrets: [erp]
  - name: poll
    http:
      method: put
      url: "https://carrier.example/labels/{{ input.order }}?ref={{ process.key }}"
      headers: {Authorization: "Bearer {{ secrets.carrier }}", X-Version: 1.10}
      json: {}
    until: "{{ output.body.ready }}"
    every: 30s
  - name: tell
    after: [report, poll]
    outcome: failure
    email:
      to: ops@example.com
      cc: ["{{ input.watchers }}"]
      bcc: [audit@example.com]
      from: sluiceway@example.com
      subject: Order {{ input.order }} failed
      body: |
        It said:
          {{ errors.report }}
  - name: archive
    for_each: [a.csv, 2]
    copy: {from: "/srv/inbox/{{ item }}", to: "/srv/done/{{ item }}", overwrite: true}
  - {name: child, workflow: billing, with: "{{ input }}", wait: false, when: false}
  - {name: pause, delay: 1.5}
  - {name: scanned, signal: scanned, timeout: 2d}
  - name: sign-off
    approval: {message: "Ship order {{ input.order }}?", group: Managers}
