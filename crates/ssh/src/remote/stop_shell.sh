# stop_shell PID CONNECTION: ends an interactive shell and the command in its foreground.
is_same_server "$2" || exit
foreground=$(processes | awk -v id="$1" '$1 == id { print $5 }')
# The shell goes first, or it would run the rest of its line.
kill -KILL "$1"
[ "${foreground:-0}" -gt 1 ] && stop_group "$foreground"
