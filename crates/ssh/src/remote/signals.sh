# Sleeps a tenth of a second, or a whole one where sleep takes no fractions, and counts down $ticks.
tick() {
    sleep 0.1 2>/dev/null || { sleep 1; ticks=$((ticks - 9)); }
    ticks=$((ticks - 1))
}

# Whether the server's address and port are those in this value of SSH_CONNECTION.
is_same_server() {
    [ "${1#* * }" = "${SSH_CONNECTION#* * }" ]
}

# Lists the live process groups that have this id or belong to the session with it.
groups_of() {
    if table=$(ps -A -o pgid= -o sid= -o stat= 2>/dev/null) || table=$(ps -A -o pgid= -o pgid= -o stat= 2>/dev/null); then
        echo "$table" | awk -v id="$1" '($1 == id || $2 == id) && $3 !~ /^Z/ && !seen[$1]++ { print $1 }'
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
