#!/bin/sh
# Fuzzes each TARGET (default: all) for SECONDS, starting from its seed corpus. The generated
# corpus, the log and any crashing input are stored in targets/TARGET, next to FUZZER.
# usage: fuzz.sh FUZZER SECONDS [TARGET]...
set -eu
fuzzer=$1 seconds=$2
shift 2
[ $# -gt 0 ] || set -- $(ls tests/fuzz/seeds)

# A valid input may request millions of jobs. Failing large allocations limits the run time, and
# exercises the out-of-memory path.
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=128
export G_SLICE=always-malloc
status=0
for target in "$@"; do
    output_directory=$(dirname "$fuzzer")/targets/$target
    log=$output_directory/log
    mkdir -p "$output_directory/corpus"
    if FUZZ_TARGET=$target "$fuzzer" -max_total_time="$seconds" -max_len=4096 -timeout=60 \
        -rss_limit_mb=4096 -malloc_limit_mb=1000000 -artifact_prefix="$output_directory/" \
        "$output_directory/corpus" "tests/fuzz/seeds/$target" >"$log" 2>&1; then
        echo "$target: $(grep '^Done' "$log")"
    else
        echo "$target: FAILED; see $log"
        grep -E 'SUMMARY|runtime error|Test unit' "$log" || true
        status=1
    fi
done
exit $status
