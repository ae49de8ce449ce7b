# An order goes to an ERP that allows one writer, gets a label for each parcel from a carrier with a
# rate limit, waits for the warehouse's scan, and ends with an email. Start it with the order number
# as its key: an order that arrives twice then runs once, and the scan can address it by that number.
name: shop-orders
input:
  type: object
  required: [number, email, total, parcels]
  properties:
    number: {type: string}
    email: {type: string, format: email}
    total: {type: number, minimum: 0}
    parcels:
      type: array
      minItems: 1
      items:
        type: object
        required: [grams]
        properties:
          grams: {type: integer, minimum: 1}
transitions:
  # No retries: if its worker is lost, a person looks into the ERP and decides.
  - name: book
    call: sluiceway.demo.shop.write_to_erp
    with:
      number: "{{ input.number }}"
      total: "{{ input.total }}"
    queue: erp

  - name: approve
    after: [book]
    when: "{{ input.total >= 1000 }}"
    approval:
      message: "Ship order {{ input.number }}, worth {{ input.total }}?"
      group: Order approvers

  # Safe to repeat, because the carrier honours the Idempotency-Key header.
  - name: labels
    after: [approve]
    outcome: not_failed
    for_each: "{{ input.parcels }}"
    http:
      method: POST
      url: http://127.0.0.1:8471/labels
      headers:
        Authorization: "Bearer {{ secrets.demo_carrier_token }}"
      json:
        parcel: "{{ input.number }}/{{ index + 1 }}"
        grams: "{{ item.grams }}"
    queue: carrier
    retries: 8
    retry_delay: 0.5s
    timeout: 30s

  - name: scan
    after: [labels]
    signal: scanned

  - name: notify
    after: [scan]
    email:
      to: ["{{ input.email }}"]
      subject: "Order {{ input.number }} is on its way"
      body: |
        Your parcels have left our warehouse: {{ outputs.labels | map(attribute='body.label') | join(', ') }}.
    retries: 3
