# Shared by the job scripts, whose first argument is the job's name.
#
# A job's folder holds `about`, `program`, `run`, `pid`, `staged`, `log-state`, the log's segments, and at
# the end `exit`.
# A segment is named for its offset plus $base, so that names sort. The first holds $head bytes.
# Hosts may share a home, but not their processes.
# Starting processes is most of a read's time, so /proc is asked first.
{ read -r machine </proc/sys/kernel/hostname; } 2>/dev/null || machine=$(uname -n)
jobs=$hr_root/jobs-$machine
job=$jobs/$1
# A Mac's name changes with its network.
if [ ! -d "$job" ] && [ -d /System/Library ]; then
    for other in "$hr_root"/jobs-*/"$1"; do [ ! -d "$other" ] || job=$other; done
fi
base=1000000000000000
head=65536

# Whether the recorded process still is this job's, and not a later one with the same id.
is_alive() {
    read -r pid <"$job/pid" || return
    { tr '\0' ' ' <"/proc/$pid/cmdline" || ps -ww -o args= -p "$pid"; } | grep -qF "$job/run"
} 2>/dev/null
