#!/usr/bin/env bash
# Runs crashdb-nightly with the real crashdb and a stand-in gh.
# Usage: nightly_test.sh CRASHDB CASE
set -euo pipefail
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
export FAKE_GITHUB=$scratch CRASHDB_DB=$scratch/db XDG_STATE_HOME=$scratch/state
PATH=$here/bin:$here/../../../tools/nightly:$(dirname "$1"):$PATH
trap 'crashdb db stop --db "$scratch/db" >/dev/null 2>&1 || true; rm -rf "$scratch"' EXIT
cd "$scratch"
touch runs faults requests sleeps
readonly COMMIT=1234567890123456789012345678901234567890

# expect ACTUAL WANTED
expect() {
  [[ $1 == "$2" ]] || { echo "line ${BASH_LINENO[0]}: got '$1', wanted '$2'" >&2 && exit 1; }
}

# add_runs FIRST_ID LAST_ID [JSON]: finished pushes of two hours ago, a second apart.
add_runs() {
  jq -nc --argjson first "$1" --argjson last "$2" --argjson changes "${3:-null}" --arg commit $COMMIT '
    range($first; $last + 1) | (now - 7200 + . | floor | todate) as $time
    | {id: ., run_attempt: 1, status: "completed", conclusion: "failure", event: "push",
       created_at: $time, updated_at: $time, head_sha: $commit, head_branch: "main",
       path: ".github/workflows/ci.yml", html_url: "https://github.example/runs/\(.)",
       repository: {id: 1}, head_repository: {id: 1}} + $changes' >>runs
}

# add_logs ID-ATTEMPT...: one job that crashes, with its per-step copy.
add_logs() {
  mkdir -p linux
  printf '2026-03-02T02:10:11.1234567Z %s\n' 'Traceback (most recent call last):' \
    '  File "/ci/app.py", line 9, in upload' 'RuntimeError: no room' | tee 0_linux.txt >linux/2_Test.txt
  local attempt
  for attempt; do cmake -E tar cf "$attempt.zip" --format=zip 0_linux.txt linux; done
}

# Prints the exit status.
nightly() { crashdb-nightly "$@" acme/widget >&2 && echo 0 || echo $?; }
crashes() { crashdb crashes --json | jq -sr "map($1) | sort | join(\" \")"; }
downloads() { grep -c '/logs$' requests; }

ingests_every_attempt_once() {
  add_runs 1 1 '{"run_attempt": 2}'
  add_runs 2 2 '{"run_attempt": 2, "status": "in_progress"}'
  add_logs 1-1 1-2 2-1 2-2
  expect "$(nightly) $(crashes .run)" '0 1 1 2'
  expect "$(crashes '"\(.job)@\(.commit)"' | cut -d' ' -f-3)" "ci.yml / linux@$COMMIT"
  expect "$(nightly) $(downloads)" '0 3'
  sed -i s/in_progress/completed/ runs
  expect "$(nightly) $(downloads) $(crashes .run)" '0 4 1 1 2 2'
}

takes_no_commit_from_a_pull_request_event() {
  add_runs 1 1 '{"event": "pull_request_target", "head_repository": null}'
  add_logs 1-1
  expect "$(nightly) $(crashes '.commit | tostring')" '0 null'
  expect "$(crashdb issues --json --branch main)" ''
}

lists_past_the_cap() {
  add_runs 1 1
  add_runs 2 1099 '{"conclusion": "skipped"}'
  add_runs 1100 1100
  add_logs 1-1 1100-1
  expect "$(nightly --days 1) $(crashes .run)" '0 1 1100'
}

waits_as_github_asks() {
  add_runs 1 1
  add_logs 1-1
  cat >faults <<END
page=|403 Forbidden|Retry-After: 17
page=|429 Too Many Requests
logs|502 Bad Gateway
logs|403 Forbidden|X-Ratelimit-Remaining: 0|X-Ratelimit-Reset: $(($(date +%s) + 3000))
END
  expect "$(nightly) $(crashes .run)" '0 1'
  expect "$(head -3 sleeps | xargs) $(($(tail -1 sleeps) / 1000 >= 2))" '17 120 2 1'
}

passes_over_expired_logs() {
  add_runs 1 2
  add_logs 2-1
  expect "$(nightly) $(crashes .run)" '0 2'
  expect "$(nightly) $(downloads)" '0 2'
}

tries_a_damaged_download_again() {
  add_runs 1 2
  add_logs 1-1 2-1
  truncate --size 60 1-1.zip
  expect "$(nightly) $(crashes .run)" '1 2'
  add_logs 1-1
  expect "$(nightly) $(downloads) $(crashes .run)" '0 3 1 2'
}

stops_when_refused_and_resumes() {
  add_runs 1 3
  add_logs 1-1 2-1 3-1
  echo 'runs/2/|401 Unauthorized' >faults
  expect "$(nightly) $(crashes .run) $(wc -l <sleeps)" '1 1 0'
  expect "$(nightly) $(downloads) $(crashes .run)" '0 4 1 2 3'
}

stops_when_the_database_is_down() {
  add_runs 1 2
  add_logs 1-1 2-1
  expect "$(CRASHDB_DB="postgresql:///crashdb?host=$scratch/none" nightly) $(downloads)" '1 1'
}

refuses_wrong_usage() {
  expect "$(nightly --days soon) $(nightly --colour) $(nightly extra) $(wc -l <requests)" '2 2 2 0'
}

"$2"
