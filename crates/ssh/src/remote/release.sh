# release GROUP CONNECTION: gives the output pipes of what a command left running another reader.
# Without one, the next write after the connection closes would end it. This needs Linux's /proc.
is_same_server "$2" || exit
members=$(processes | awk -v id="$1" '$2 == id || $3 == id { print $1 }')
servers=$(grep -lE '^(sshd|dropbear)' /proc/[0-9]*/comm 2>/dev/null | cut -d / -f 3)
# Picks the pipes that a member writes to as 1 or 2, and that the server reads. Only root can see
# it do so; anyone else sees no reader. Each line has all the ways to one pipe.
ls -l /proc/[0-9]*/fd/ 2>/dev/null | awk -v members=" $(echo $members) " -v servers=" $(echo $servers) " '
    /^\/proc/ { split($0, path, "/"); pid = path[3] }
    $NF !~ /^pipe:/ { next }
    /^lr/ { if (index(servers, " " pid " ")) server_reads[$NF] = 1; else other_reads[$NF] = 1 }
    /^l-w/ && $(NF - 2) ~ /^[12]$/ && index(members, " " pid " ") { ends[$NF] = ends[$NF] " /proc/" pid "/fd/" $(NF - 2) }
    END { for (pipe in ends) if ((pipe in server_reads) || !(pipe in other_reads)) print ends[pipe] }
' | while read -r ends; do
    # A member may have ended since it was listed, as a daemon's short-lived children do.
    for end in $ends; do
        { nohup cat <&3 >/dev/null 2>&1 & } 3<"$end" && break
    done
done
exit 0
