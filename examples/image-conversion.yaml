# Turns a folder of colour images (plain PPM) into grey ones (PGM), in its subfolder "grey".
# The queue type "images" is fair: it takes customers in turn, so one image does not wait behind thousands.
name: image-conversion
input:
  type: object
  required: [customer, folder]
  properties:
    customer: {type: string}
    folder: {type: string, pattern: ^/, description: An absolute path on the workers' hosts.}
transitions:
  - name: list
    script: |
      #!/bin/sh -e
      cd "$1"
      mkdir -p grey
      for name in *.ppm; do
        if [ -f "$name" ]; then printf '%s\n' "$name"; fi
      done
    args: ["{{ input.folder }}"]
    output: lines

  # awk does the work because every system has it. ImageMagick would need only:
  #   command: [magick, "{{ input.folder }}/{{ item }}", -colorspace, Gray, "{{ input.folder }}/grey/{{ item }}"]
  - name: convert
    after: [list]
    for_each: "{{ outputs.list }}"
    script: |
      #!/bin/sh
      exec awk '
        { for (i = 1; i <= NF; i++) word[++n] = $i }
        END {
          if (word[1] != "P3" || n != 4 + 3 * word[2] * word[3]) {
            print "not a whole PPM image" > "/dev/stderr"
            exit 1
          }
          target = ENVIRON["TARGET"]
          print "P2\n" word[2], word[3] "\n" word[4] > target
          for (i = 5; i < n; i += 3)
            print int((299 * word[i] + 587 * word[i + 1] + 114 * word[i + 2]) / 1000) > target
        }' < "$SOURCE"
    env:
      SOURCE: "{{ input.folder }}/{{ item }}"
      TARGET: "{{ input.folder }}/grey/{{ item | stem }}.pgm"
    queue: images
    key: "{{ input.customer }}"
    tolerate: 20
    timeout: 1m

  - name: result
    after: [convert]
    call: sluiceway.demo.images.summarise
    with:
      names: "{{ outputs.list }}"
      errors: "{{ errors.convert }}"
