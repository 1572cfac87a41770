# stop_shell PID CONNECTION: ends an interactive shell and the command in its foreground.
is_same_server "$2" || exit
foreground=$(($(ps -o tpgid= -p "$1")))
# The shell goes first, or it would run the rest of its line.
kill -KILL "$1"
[ "$foreground" -gt 1 ] && stop_group "$foreground"
