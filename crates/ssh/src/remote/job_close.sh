# job_close NAME: stops a job and deletes its folder.
if is_alive; then
    # The runner leads its group, unless the host had no way to start a new session.
    group=$(processes | awk -v id="$pid" '$1 == id { print $2 }')
    stop_group "${group:-$pid}" || exit
fi
# A killed job could not remove these itself.
[ ! -e "$job/staged" ] || while read -r file; do rm -f -- "$file"; done <"$job/staged"
rm -rf "$job"
