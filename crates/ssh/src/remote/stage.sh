# stage NAME SIZE: stores standard input in a private, executable file and prints its path.
umask 077
file=$hr_root/$1
# What a broken link or a killed process left behind. Any program that still runs holds its file open.
find "$hr_root" -maxdepth 1 -name 'tmp.*' -mtime +7 -exec rm -rf {} + 2>/dev/null
trap 'rm -f "$file.part"' EXIT
trap 'exit 1' HUP PIPE TERM
cat >"$file.part" && [ $(($(wc -c <"$file.part"))) -eq "$2" ] && chmod 700 "$file.part" &&
    mv "$file.part" "$file" && printf %s "$file"
