# An example GitHub Actions workflow. See docs/nightly.md.
name: Crashes
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
concurrency: crashdb-nightly
jobs:
  ingest:
    runs-on: ubuntu-24.04
    env:
      CRASHDB_DB: ${{ secrets.CRASHDB_DB }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # "First seen" needs the whole commit graph.
          filter: blob:none
      - name: Install crashdb
        env:
          PACKAGE_URL: ${{ vars.CRASHDB_DEB_URL }}
        run: |
          curl --fail --location --output "$RUNNER_TEMP/crashdb.deb" "$PACKAGE_URL"
          sudo apt-get update
          sudo apt-get install -y "$RUNNER_TEMP/crashdb.deb"
      - uses: actions/cache/restore@v4
        with:
          path: ~/.local/state/crashdb-nightly
          key: crashdb-nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: crashdb-nightly-
      - run: crashdb-nightly "$GITHUB_REPOSITORY"
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ~/.local/state/crashdb-nightly
          key: crashdb-nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          crashdb report >> "$GITHUB_STEP_SUMMARY"
          crashdb report --html crashes.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: crashes
          path: crashes.html
