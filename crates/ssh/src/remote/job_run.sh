# job_run FOLDER MAX_BYTES TERMINAL UMASK BASE HEAD PARENT: runs a job's program and keeps its log.
hr_job=$1 hr_max=$2 hr_terminal=$3 hr_mask=$4 hr_base=$5 hr_head=$6
echo $$ >"$hr_job/pid"
exec >/dev/null 2>&1
kill -KILL "$7"

launch() {
    umask "$hr_mask"
    export PYTHONUNBUFFERED=1
    if [ "$hr_terminal" = yes ] && script -V </dev/null 2>&1 | grep -q util-linux; then
        export HANDRAIL_PROGRAM="$hr_job/program" SHELL="$hr_shell"
        exec script -qefc 'exec "$SHELL" "$HANDRAIL_PROGRAM"' /dev/null
    fi
    exec "$hr_shell" "$hr_job/program"
}

# Appends up to COUNT reads of BLOCK bytes to the current segment, each as soon as it arrives.
# Fails at the end of the output.
append() {
    before=$size
    dd bs="$1" count="$2" >>"log.$((hr_base + start))" || { echo full 1<>log-state; return 1; }
    size=$(($(wc -c <"log.$((hr_base + start))"))) && [ $size -gt "$before" ]
}

# Fills the head, which stays, and then segments, of which the oldest are deleted.
keep_log() {
    start=0 size=0
    while [ $size -lt "$hr_head" ]; do
        left=$((hr_head - size))
        append $((left < 16 ? 1 : left / 16)) $((left < 16 ? left : 16)) || return
    done
    segment=$((hr_max < 0 ? 1 << 40 : hr_max < 131072 ? 16384 : hr_max / 8))
    start=$size size=0
    set -- $start
    while append $((segment < 1048576 ? segment / 16 : 65536)) 16; do
        while [ $# -gt 2 ] && [ "$hr_max" -ge 0 ] && [ $((start + size - $1)) -gt "$hr_max" ]; do
            rm -f "log.$((hr_base + $1))"
            shift
        done
        if [ $size -ge $segment ]; then
            start=$((start + size)) size=0
            set -- "$@" $start
        fi
    done
}

# If the disk fills up, the program still runs to its end.
{ (launch) 2>&1; echo $? 1<>"$hr_job/status"; } | { cd "$hr_job" && keep_log; cat; }
mv "$hr_job/status" "$hr_job/exit"
