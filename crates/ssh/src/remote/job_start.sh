# job_start NAME RUNNER MAX_BYTES TERMINAL SECRET_BYTES CHECK FILE...
# Standard input holds the sudo password, if any, a line about the job, and then the program.
# Prints the job's folder, or nothing if the name is taken; the files staged for it are then
# removed. CHECK is text that must succeed for the job to start.
(eval "$6") || { shift 6; rm -f -- "$@"; exit 1; }
mask=$(umask)
umask 077
mkdir -p "$jobs" || exit
find "$jobs" -mindepth 2 -maxdepth 2 -name exit -mtime +7 2>/dev/null | while read -r old; do rm -rf "${old%/exit}"; done
if ! mkdir "$job" 2>/dev/null; then
    shift 6
    rm -f -- "$@"
    [ -d "$job" ] || { echo "cannot create $job" >&2; exit 1; }
    exit 0
fi
trap 'rm -rf "$job"' EXIT
# Caught rather than ignored, which the job would inherit.
trap : HUP PIPE

# Ends in a newline that the substitution takes away.
secret=
[ "$5" -eq 0 ] || secret=$(dd bs=1 count="$5" 2>/dev/null)
read -r about && cat >"$job/program" && printf '%s\n' "$about" >"$job/about" && printf '%s\n' "$2" >"$job/run" && : >"$job/log.$base" || exit
# A broken link ends the input early, and half a program must not run.
[ "$(tail -n 1 "$job/program")" = "# end" ] || { echo "the program arrived incomplete" >&2; exit 1; }

(shift 6 && for file do printf '%s\n' "$file"; done) >"$job/staged"
# These are later overwritten in place, which works on a full disk too.
echo '   ' >"$job/status" && echo good >"$job/log-state" || exit

set -- sh "$job/run" "$job" "$3" "$4" "$mask" "$base" "$head"
if command -v setsid >/dev/null; then
    set -- setsid "$@"
elif command -v perl >/dev/null; then
    set -- perl -MPOSIX -e 'setsid; exec @ARGV' "$@"
fi
# `&` would make the job ignore INT and QUIT. It starts in the foreground instead, and kills the
# shell that waits for it. This returns when the runner has written its id and let go of the pipe.
trouble=$({ [ -z "$secret" ] || printf '%s\n' "$secret"; } 2>&1 | sh -c '"$@" $$; exit' sh "$@" 2>&1)
[ -s "$job/pid" ] || { echo "$trouble" >&2; exit 1; }
trap - EXIT
printf %s "$job"
