# stop_forgotten SHELL LAST_JOB AGE: ends a command that bash started just as Ctrl-C came, at most AGE
# seconds ago. The key missed it, and bash is back at its prompt without a record of it.
# Suspended jobs are spared, and so are background jobs, none of which is newer than LAST_JOB.
processes | awk -v shell="$1" -v last_job="$2" -v self=$$ '
    $6 == shell && $2 != shell && $1 != self && $1 > last_job && $4 !~ /^T/ { print $1, $2 }' |
    while read -r child group; do
        age=$(age_of "$child")
        if [ -n "$age" ] && [ "$age" -le "$3" ]; then
            stop_group "$group" || exit 1
        fi
    done
