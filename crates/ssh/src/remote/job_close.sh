# job_close NAME: stops a job and deletes its folder.
if is_alive; then stop_group "$pid" || exit; fi
# A killed job could not remove these itself.
[ ! -e "$job/staged" ] || while read -r file; do rm -f -- "$file"; done <"$job/staged"
rm -rf "$job"
