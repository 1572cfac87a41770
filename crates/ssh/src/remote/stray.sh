# stray GROUP CONNECTION AGE TICKS: waits for the end of a command whose link was lost, AGE seconds
# after it started. Prints "running" if it has not ended.
is_same_server "$2" || { echo "the connection has reached another machine" >&2; exit 1; }
# A process that is much younger than the command has only inherited its id.
ps -A -o pid= -o etime= 2>/dev/null | awk -v id="$1" -v age="$3" '$1 == id {
    n = split("0-0:" $2, part, /[-:]/)
    found = part[n] + 60 * part[n - 1] + 3600 * part[n - 2] + 86400 * part[n - 3] + 10 < age
} END { exit !found }' && exit 0
ticks=$4
while [ -n "$(groups_of "$1")" ]; do
    [ "$ticks" -gt 0 ] || { printf running; break; }
    tick
done
