# Sets hr_root to a folder that only this account can use. Its name carries the layout's version.
hr_claim() {
    [ -d "$1" ] || (umask 077 && mkdir -p "$1") 2>/dev/null || return
    [ -O "$1" ] && [ ! -L "$1" ] && [ -w "$1" ] && hr_root=$1
}
hr_claim "${XDG_CACHE_HOME:-$HOME/.cache}/handrail/remote-v1" ||
    hr_claim "${TMPDIR:-/tmp}/handrail-remote-v1-$(id -u)" ||
    { echo "no private folder can be made in ~/.cache or /tmp" >&2; exit 1; }
