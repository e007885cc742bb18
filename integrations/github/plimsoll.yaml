# Copy this to .github/workflows. Name the repository and commit that hold Plimsoll's source, and set the repository
# variable PLIMSOLL_ARCHIVE to the URL of a release archive.
name: Sizes
on: pull_request
permissions:
  contents: read
  pull-requests: write
# An older run must not overwrite a newer one's comment.
concurrency:
  group: plimsoll-${{ github.ref }}
  cancel-in-progress: true
jobs:
  plimsoll:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/plimsoll/integrations/github@COMMIT
        with:
          archive: ${{ vars.PLIMSOLL_ARCHIVE }}
          arguments: --build .
