# wrap SECRET_BYTES COMMAND FILE...: runs COMMAND, then removes the files and keeps its exit code.
hr_bytes=$1 hr_command=$2
shift 2
trap 'rm -rf -- "$@"' EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
if [ "$hr_bytes" -gt 0 ]; then
    # The sudo password heads standard input. It moves into a pipe that is held open, and so is in
    # no file, argument or variable. The askpass program takes it out and puts it back.
    hr_sudo=$hr_root/tmp.sudo.$$
    set -- "$@" "$hr_sudo"
    rm -rf "$hr_sudo" && mkdir -m 700 "$hr_sudo" && mkfifo "$hr_sudo/pipe" || exit 126
    exec 9<>"$hr_sudo/pipe"
    dd bs=1 count="$hr_bytes" >&9 2>/dev/null
    # A sudo that asks twice has turned the password down. Each further try would count towards
    # locking the account, so none is made.
    printf '%s\n' '#!/bin/sh' 'cd "${0%/*}" && [ ! -e rejected ] || exit 1' \
        '[ ! -e "asked.$PPID" ] || { : >rejected; exit 1; }' ': >"asked.$PPID"' 'exec 9<>pipe' \
        "word=\$(dd bs=$hr_bytes count=1 <&9 2>/dev/null)" \
        'printf %s "$word" >&9' 'printf %s "$word"' >"$hr_sudo/askpass"
    chmod 700 "$hr_sudo/askpass"
    # Without a terminal, sudo turns to the askpass program if DISPLAY exists, even when empty.
    export SUDO_ASKPASS="$hr_sudo/askpass" DISPLAY="${DISPLAY-}"
fi
"$hr_shell" -c "$hr_command" 9>&-
exit $?
