#!/bin/sh
# Runs the cmocka programs given as arguments, then pytest on tests/, each using all cores. Prints
# only failed and skipped tests, followed by the combined totals.
set -u

log_directory=$(mktemp -d)
trap 'rm -rf "$log_directory"' EXIT
passed_count=0 failed_count=0 skipped_count=0

# Prints the sum of the numbers that the sed pattern $1 captures in $log.
sum_log_matches() {
    sed -En "s/$1/\\1/p" "$log" | awk '{ sum += $1 } END { print sum + 0 }'
}

# usage: record_results NAME EXIT_STATUS PASSED FAILED SKIPPED
# Adds a test program's counts to the totals. A non-zero EXIT_STATUS with no failed test, as after a
# crash or a memory leak, counts as one failure.
record_results() {
    passed_count=$((passed_count + $3))
    skipped_count=$((skipped_count + $5))
    if [ "$2" -ne 0 ]; then
        failed_count=$((failed_count + ($4 > 0 ? $4 : 1)))
        cat "$log"
        echo "FAILED: $1 (exit status $2)"
    else
        grep -E '^(SKIPPED|\[  SKIPPED \] [^0-9])' "$log" | sort -u
    fi
}

# shellcheck disable=SC2016
printf '%s\n' "$@" | CMOCKA_MESSAGE_OUTPUT=STDOUT xargs -d '\n' -n 1 -P "$(nproc)" sh -c \
    'mkdir -p "$0/$1" && "$1" >"$0/$1/log" 2>&1; echo $? >"$0/$1/status"' "$log_directory"

for program in "$@"; do
    log=$log_directory/$program/log
    record_results "$program" "$(cat "$log_directory/$program/status")" \
        "$(grep -c '^\[       OK \]' "$log")" \
        "$(sum_log_matches '^\[  FAILED  \].* ([0-9]+) test\(s\).*')" \
        "$(sum_log_matches '^\[  SKIPPED \].* ([0-9]+) test\(s\).*')"
done

# Prints the number of tests with the outcome $1 in pytest's summary line.
count_pytest_outcome() {
    sum_log_matches "^.*\\b([0-9]+) $1\\b.* in [0-9.]+s.*"
}

log=$log_directory/pytest
"${PYTHON:-python3}" -m pytest -q -rfEs --color=no -p no:cacheprovider -n "$(nproc)" \
    --dist loadfile tests >"$log" 2>&1
record_results pytest $? "$(count_pytest_outcome passed)" \
    $(($(count_pytest_outcome failed) + $(count_pytest_outcome 'errors?'))) \
    "$(count_pytest_outcome skipped)"

echo "$passed_count passed, $failed_count failed, $skipped_count skipped"
[ "$failed_count" -eq 0 ]
