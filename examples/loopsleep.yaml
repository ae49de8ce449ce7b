# Ten naps of five seconds on a queue type with two workers: 25 seconds in all.
#
#   sluiceway queue create sleep --workers 2
#   sluiceway workflow import loopsleep.yaml
#   sluiceway process start loopsleep --wait
name: loopsleep
transitions:
  - name: list
    script: |
      #!/bin/sh
      echo '<root>'
      for n in 1 2 3 4 5 6 7 8 9 10; do
        echo "<item n=\"$n\"/>"
      done
      echo '</root>'
    output: xml

  - name: nap
    after: [list]
    for_each: "{{ outputs.list | xpath('/root/item/@n') }}"
    command: [sleep, 5]
    queue: sleep
