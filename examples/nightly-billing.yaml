# At 22:00 on business days: wait for the day's usage file, price it in chunks, and post the total once.
# The queue type "billing" has no slots except from 22:00 to 04:00, so nothing starts outside that window.
name: nightly-billing
queue: billing
input:
  type: object
  properties:
    day: {type: string, format: date, description: Another day than that of the schedule.}
triggers:
  - cron: 0 22 * * *
    timezone: Europe/Berlin
    calendar: Business days
    overlap: allow  # A day whose file never comes must not hold up the days after it.
transitions:
  # The day comes from the schedule, not from the clock: it stays the same past midnight and on a retry.
  - name: usage
    call: sluiceway.demo.billing.look_for_usage
    with:
      day: "{{ input.day | default((process.scheduled_for or process.created_at) | date(tz='Europe/Berlin')) }}"
      chunk_size: 100
    until: "{{ output.arrived }}"
    every: 5m

  - name: bill
    after: [usage]
    for_each: "{{ outputs.usage.chunks }}"
    call: sluiceway.demo.billing.bill
    with:
      day: "{{ outputs.usage.day }}"
      rows: "{{ item }}"
    retries: 2

  - name: post
    after: [bill]
    call: sluiceway.demo.billing.post
    with:
      day: "{{ outputs.usage.day }}"
      accounts: "{{ outputs.bill | sum(attribute='accounts') }}"
      cents: "{{ outputs.bill | sum(attribute='cents') }}"
