# job_read NAME FROM BYTES SEEN TICKS: waits until the log outgrows SEEN or the job ends. Prints
#   STATE TOTAL TAIL_START LOG_STATE ABOUT, the folder, and pieces of the log as "OFFSET LENGTH" lines and bytes,
# or nothing if there is no such job.
from=$2 budget=$3 seen=$4 ticks=$5
cd "$job" 2>/dev/null || exit 0
while [ -e about ] || exit 0; do
    # The state comes first, so that the log of a job that has ended is whole.
    state=vanished
    if [ ! -s exit ] && is_alive; then state=running; fi
    [ ! -s exit ] || read -r state <exit
    set -- log.*
    for last do :; done
    if size=$(wc -c 2>/dev/null <"$last"); then
        total=$((${last#log.} - base + size))
        [ "$state" = running ] && [ $total -le "$seen" ] && [ "$ticks" -gt 0 ] || break
    elif [ "$ticks" -lt -10 ]; then
        echo "the log in $job is gone" >&2
        exit 1
    fi
    tick
done
tail_start=$total
[ $# -lt 2 ] || tail_start=$((${2#log.} - base))
read -r about <about
log_state=good
[ ! -e log-state ] || read -r log_state <log-state
printf '%s\n' "$state $total $tail_start $log_state $about" "$job"
while [ $# -gt 0 ] && [ "$budget" -gt 0 ]; do
    file=$1 start=$((${1#log.} - base)) end=$total
    shift
    [ $# -eq 0 ] || end=$((start == 0 ? head : ${1#log.} - base))
    offset=$((from > start ? from : start))
    length=$((end - offset < budget ? end - offset : budget))
    [ $length -gt 0 ] || continue
    # A segment that was deleted meanwhile does not open, and becomes part of the gap.
    {
        echo $offset $length
        if [ $offset -eq $start ]; then
            head -c $length
        else
            tail -c +$((offset - start + 1)) | head -c $length
        fi
        budget=$((budget - length))
    } 2>/dev/null <"$file"
done
exit 0
