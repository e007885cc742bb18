# Plans that leave autoscaled pools alone. The server's image needs plimsoll and tofu, and it must allow custom workflows.
version: 3
projects:
  - dir: .
    workflow: plimsoll
workflows:
  plimsoll:
    plan:
      steps:
        - run: plimsoll check .
        - run: tofu init -input=false -no-color
        - run: plimsoll tofu -r capacity.yaml plan -input=false -no-color -out="$PLANFILE"
    apply:
      steps:
        - run: plimsoll tofu -r capacity.yaml apply -input=false -no-color "$PLANFILE"
