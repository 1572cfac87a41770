# stray GROUP CONNECTION AGE TICKS: waits for the end of a command whose link was lost, AGE seconds
# after it started. Prints "running" if it has not ended.
is_same_server "$2" || { echo "the connection has reached another machine" >&2; exit 1; }
# A process that is much younger than the command has only inherited its id.
age=$(age_of "$1")
[ -n "$age" ] && [ $((age + 10)) -lt "$3" ] && exit 0
ticks=$4
while [ -n "$(groups_of "$1")" ]; do
    [ "$ticks" -gt 0 ] || { printf running; break; }
    tick
done
