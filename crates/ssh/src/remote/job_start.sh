# job_start NAME ABOUT RUNNER MAX_BYTES TERMINAL SECRET_BYTES FILE...
# Standard input holds the sudo password, if any, and then the program. Prints the job's folder,
# or nothing if the name is taken; the files staged for it are then removed.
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
trap '' HUP PIPE

# Ends in a newline that the substitution takes away.
secret=
[ "$6" -eq 0 ] || secret=$(dd bs=1 count="$6" 2>/dev/null)
cat >"$job/program" && printf '%s\n' "$2" >"$job/about" && printf '%s\n' "$3" >"$job/run" && : >"$job/log.$base" || exit
# A broken link ends the input early, and half a program must not run.
[ "$(tail -n 1 "$job/program")" = "# end" ] || { echo "the program arrived incomplete" >&2; exit 1; }

(shift 6 && for file do printf '%s\n' "$file"; done) >"$job/staged"

set -- sh "$job/run" "$job" "$4" "$5" "$mask" "$base" "$head"
if command -v setsid >/dev/null; then
    set -- setsid "$@"
else
    set -- perl -MPOSIX -e 'setsid; exec @ARGV' "$@"
fi
# Returns when the runner has written its id and let go of this pipe.
trouble=$({ [ -z "$secret" ] || printf '%s\n' "$secret"; } 2>&1 | "$@" 2>&1 &)
[ -s "$job/pid" ] || { echo "$trouble" >&2; exit 1; }
trap - EXIT
printf %s "$job"
