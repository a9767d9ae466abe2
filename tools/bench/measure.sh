# shellcheck shell=bash disable=SC2034,SC2154
# Timing and printing for tools/bench/run, which sets $scratch and $repeats.

# Runs a command $repeats times. Sets $wall and $cpu to the least seconds that
# it took, and $memory to the most megabytes. A failure ends the benchmark.
measure() {
  local i TIMEFORMAT='%3R %3U %3S'
  for ((i = 0; i < repeats; i++)); do
    { time command time -f %M -o "$scratch/memory" "$@" >/dev/null 2>"$scratch/errors"; } 2>&1 ||
      { echo "failed: $*" && cat "$scratch/errors" && exit 1; } >&2
    cat "$scratch/memory"
  done >"$scratch/times"
  read -r wall cpu memory < <(paste - - <"$scratch/times" | awk '
    NR == 1 || $1 < wall { wall = $1 }
    NR == 1 || $2 + $3 < cpu { cpu = $2 + $3 }
    $4 > memory { memory = $4 }
    END { print wall, (cpu > 0 ? cpu : 0.001), int(memory / 1024) }')
}

megabytes() { awk "BEGIN { print $(stat -c %s "$1") / 1e6 }"; }

# These take an arithmetic expression.
whole() { awk "BEGIN { printf \"%.0f\", $1 }" | sed -E ':more; s/([0-9])([0-9]{3})\b/\1,\2/; t more'; }
ratio() { awk "BEGIN { printf \"%.2fx\", $1 }"; }
duration() { awk "BEGIN { if ($1 < 1) printf \"%.0f ms\", $1 * 1000; else printf \"%.1f s\", $1 }"; }

row() { printf '| %s ' "$@" && echo '|'; }

# table TITLE HEADING...
table() {
  printf '\n### %s\n\n' "$1"
  row "${@:2}"
  printf '|---%.0s' "${@:2}" && echo '|'
}
