# Prints KEY=VALUE lines. What the host cannot tell stays empty.
exec 2>/dev/null
export LC_ALL=C
for tool in base64 jq; do echo "$tool=$(command -v $tool)"; done
echo "hostname=$(uname -n)"
echo "addresses=$(hostname -I)"
echo "shell=${SHELL##*/}"
echo "os=$(uname -s)"
echo "version=$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release | tr -d '"')$(sw_vers -productVersion)"
echo "kernel=$(uname -r)"
echo "uptime=$(uptime -p || uptime)"
df -Ph / | awk 'NR == 2 { print "disk_total=" $2; print "disk_free=" $4 }'
awk '/^MemTotal/ { printf "memory_total=%.1fG\n", $2 / 1048576 }
    /^MemAvailable/ { printf "memory_free=%.1fG\n", $2 / 1048576 }' /proc/meminfo
awk -F ': ' '/^model name/ { print "cpu_name=" $2; exit }' /proc/cpuinfo
awk '{ split($4, tasks, "/"); print "cpu_usage=load " $1; print "threads=" tasks[2] }' /proc/loadavg
echo "processes=$(ps -A -o pid= | grep -c .)"
