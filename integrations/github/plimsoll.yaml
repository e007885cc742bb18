# Copy this to .github/workflows, and set the repository variable PLIMSOLL_ARCHIVE to the URL of a release archive.
name: Sizes
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  plimsoll:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - name: Install Plimsoll
        env:
          ARCHIVE: ${{ vars.PLIMSOLL_ARCHIVE }}
        run: |
          curl --fail --silent --show-error --location "$ARCHIVE" | tar -xz -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP/plimsoll/bin" >> "$GITHUB_PATH"
      - name: Annotate the faults # add -k DIR for each kustomize overlay
        run: plimsoll check . --format github
      - name: Say what the rules change
        if: ${{ !cancelled() }}
        run: plimsoll plan . --format markdown | tee "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/plan.md"
