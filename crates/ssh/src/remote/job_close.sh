# job_close NAME: stops a job and deletes its folder.
if is_alive; then stop_group "$pid" || exit; fi
rm -rf "$job"
