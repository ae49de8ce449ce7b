name: reminder
transitions:
  - name: remind
    call: apps.library.tasks.remind
    with: {loan: "{{ input.loan }}"}
  - name: tell
    after: [remind]
    command: [echo, "{{ outputs.remind }} reminded"]
    output: text
