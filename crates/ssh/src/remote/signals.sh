# Sleeps a tenth of a second, or a whole one where sleep takes no fractions, and counts down $ticks.
tick() {
    sleep 0.1 2>/dev/null || { sleep 1; ticks=$((ticks - 9)); }
    ticks=$((ticks - 1))
}

# Whether the server's address and port are those in this value of SSH_CONNECTION.
is_same_server() {
    [ "${1#* * }" = "${SSH_CONNECTION#* * }" ]
}

# Lists each process as: id, group, session, state, and the foreground group of its terminal.
# /proc comes first, since busybox's ps knows few columns and containers often have no ps.
processes() {
    if [ -r /proc/self/stat ]; then
        cat /proc/[0-9]*/stat | awk '{ id = $1; sub(/.*\) /, ""); print id, $3, $4, $1, $6 }'
    elif table=$(ps -A -o pid= -o pgid= -o sid= -o stat= -o tpgid=); then
        echo "$table"
    else
        ps -A -o pid= -o pgid= -o pgid= -o stat= -o tpgid=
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
