name: Plimsoll
description: Checks Kubernetes sizes, and comments with what a pull request does to them.
inputs:
  archive:
    description: The URL of a release archive. Leave it out if `plimsoll` is on the PATH.
    default: ""
  sha256:
    description: The archive's checksum.
    default: ""
  arguments:
    description: PATHs and flags for `check` and `diff`, split at white space. A project needs none.
    default: ""
  check-arguments:
    description: Flags for `check` alone, such as `--baseline FILE`.
    default: ""
  working-directory:
    description: Where to run.
    default: .
  comment:
    description: Names the comment, so that several jobs each keep their own.
    default: sizes
  token:
    description: Writes the comment. If it is empty, the review is in the job's summary only.
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - name: Install Plimsoll
      if: inputs.archive != ''
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
      run: |
        curl --fail --silent --show-error --location --retry 2 --output "$RUNNER_TEMP/plimsoll.tar.gz" "$ARCHIVE"
        [ -z "$SHA256" ] || echo "$SHA256  $RUNNER_TEMP/plimsoll.tar.gz" | sha256sum --check --quiet
        tar -xzf "$RUNNER_TEMP/plimsoll.tar.gz" -C "$RUNNER_TEMP"
        echo "$RUNNER_TEMP/plimsoll/bin" >> "$GITHUB_PATH"
    - name: Check and compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PLIMSOLL_ARGUMENTS: ${{ inputs.arguments }}
        PLIMSOLL_CHECK_ARGUMENTS: ${{ inputs.check-arguments }}
        PLIMSOLL_COMMENT: ${{ inputs.comment }}
        PLIMSOLL_TOKEN: ${{ inputs.token }}
      run: exec "$GITHUB_ACTION_PATH/../review/review.sh" github
