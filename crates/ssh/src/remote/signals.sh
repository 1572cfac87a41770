# Sleeps a tenth of a second, or a whole one where sleep takes no fractions, and counts down $ticks.
tick() {
    sleep 0.1 2>/dev/null || { sleep 1; ticks=$((ticks - 9)); }
    ticks=$((ticks - 1))
}

# Whether the server's address and port are those in this value of SSH_CONNECTION.
is_same_server() {
    [ "${1#* * }" = "${SSH_CONNECTION#* * }" ]
}

# Lists each process as: id, group, session, state, the foreground group of its terminal, and parent.
# /proc comes first, since busybox's ps knows few columns and containers often have no ps.
processes() {
    if [ -r /proc/self/stat ]; then
        cat /proc/[0-9]*/stat | awk '{ id = $1; sub(/.*\) /, ""); print id, $3, $4, $1, $6, $2 }'
    elif table=$(ps -A -o pid= -o pgid= -o sid= -o stat= -o tpgid= -o ppid=); then
        echo "$table"
    else
        ps -A -o pid= -o pgid= -o pgid= -o stat= -o tpgid= -o ppid=
    fi
} 2>/dev/null

# Prints how many seconds ago this process started, or nothing if it is gone.
age_of() {
    if [ -r /proc/self/stat ]; then
        cat "/proc/$1/stat" /proc/self/stat |
            awk '{ sub(/.*\) /, "") } NR == 2 { print int(($20 - start) / 100) } { start = $20 }'
    else
        ps -A -o pid= -o etime= | awk -v id="$1" '$1 == id {
            n = split("0-0:" $2, part, /[-:]/)
            print part[n] + 60 * part[n - 1] + 3600 * part[n - 2] + 86400 * part[n - 3]
        }'
    fi
} 2>/dev/null

# Lists the live process groups that have this id or belong to the session with it.
groups_of() {
    table=$(processes)
    if [ -n "$table" ]; then
        echo "$table" | awk -v id="$1" '($2 == id || $3 == id) && $4 !~ /^Z/ && !seen[$2]++ { print $2 }'
    elif kill -0 "-$1" 2>/dev/null; then
        echo "$1"
    fi
}

# Sends TERM, and KILL two seconds later. Succeeds as soon as nothing is left.
stop_group() {
    for signal in TERM KILL; do
        for group in $(groups_of "$1"); do kill -$signal "-$group" 2>/dev/null; done
        ticks=20
        while [ $ticks -gt 0 ]; do
            [ -n "$(groups_of "$1")" ] || return 0
            tick
        done
    done
    echo "process group $1 is still running" >&2
    return 1
}
