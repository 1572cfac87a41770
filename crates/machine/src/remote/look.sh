# Answers questions about files and repositories, and changes nothing.
#
# Each answer is $mark, a letter for its type, what it is about, a NUL, and its content.
exec 2>/dev/null </dev/null
export LC_ALL=C
names_left=2000 heads_left=16

begin() { printf '%s%s%s\000' "$mark" "$1" "$2"; }

# Sets $kind to a letter for what is at a path.
classify() {
    if [ -L "$1" ]; then kind=L
    elif [ -d "$1" ]; then kind=D
    elif [ -f "$1" ] && [ -s "$1" ]; then kind=F
    elif [ -e "$1" ]; then kind=E
    else kind=-
    fi
}

# Tells what is at a path. In a folder that cannot be searched, nothing would seem to be.
tell_kind() {
    if [ -d "${1%/*}/" ] && [ ! -x "${1%/*}/" ]; then kind='?'; else classify "$1"; fi
    begin k "$1"
    printf %s "$kind"
    if [ "$kind" = L ] && target=$(readlink -f -- "$1"); then begin l "$1" && printf %s "$target"; fi
}

# Tells of a path, of each folder above it, and of their `.git`.
tell_ancestors() {
    while [ -n "$1" ]; do
        tell_kind "$1"
        tell_kind "$1/.git"
        set -- "${1%/*}"
    done
    tell_kind /.git
}

tell_head() {
    if [ "$heads_left" -gt 0 ] && [ -f "$1" ]; then
        heads_left=$((heads_left - 1))
        begin h "$1" && head -c 512 <"$1"
    fi
}

tell_text() {
    tell_kind "$1"
    if [ -f "$1" ]; then begin t "$1" && head -c 1048576 <"$1"; fi
}

tell_names() {
    [ -d "$1" ] || return
    [ -r "$1" ] && [ -x "$1" ] || { begin u "$1"; return 1; }
    begin n "$1"
    for path in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        classify "$path"
        [ "$kind" = - ] || printf '%s%s\000' "$kind" "${path##*/}"
        names_left=$((names_left - 1))
    done
}

tell_tree() {
    [ "$names_left" -gt 0 ] && tell_names "$1" || return 0
    for path in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        case ${path##*/} in .git | node_modules | __pycache__) continue ;; esac
        if [ -L "$path" ]; then :
        elif [ -d "$path" ]; then tell_tree "$path"
        elif [ "$1" != "$folder" ]; then tell_head "$path"
        fi
    done
}

# Sets $nearest to the real path of the nearest folder at or above a path, and $real to the
# path's own, but for a last link.
locate() {
    nearest=$1
    while [ -n "$nearest" ] && [ ! -d "$nearest" ]; do nearest=${nearest%/*}; done
    rest=${1#"$nearest"}
    nearest=$(cd -P "$nearest/" && pwd -P) || nearest=${1%"$rest"}
    nearest=${nearest%/}
    real=$nearest$rest
}

# Tells all that is likely to be asked about a path.
survey() {
    locate "$1"
    tell_ancestors "$1"
    [ "$real" = "$1" ] || tell_ancestors "$real"
    set -- "$real"
    tell_head "$1"
    # A folder above is listed whole, so that names in it are not asked for one by one.
    tell_names "${1%/*}"
    names_left=$((names_left > 0 ? names_left : 1))
    tell_tree "$1"
}

# Sets $folder and $root for the place that the look is about, and tells of the account.
start() {
    locate "$1"
    folder=$nearest root=$nearest
    while [ -n "$root" ] && [ ! -e "$root/.git" ]; do root=${root%/*}; done
    branch=
    if [ -n "$root" ]; then
        tell_names "$root/.git"
        tell_text "$root/.git"
        tell_text "$root/.gitmodules"
        branch=$(git -c safe.directory="$root" -C "$root" branch --show-current)
    fi
    begin v home && printf %s "$HOME"
    begin v temp && printf %s "${TMPDIR:-/tmp}"
    begin v folder && printf %s "$folder"
    begin v root && printf %s "$root"
    begin v branch && printf %s "$branch"
    for known in "${HOME%/}" "${TMPDIR:-/tmp}"; do
        locate "${known%/}"
        tell_ancestors "${known%/}"
        tell_ancestors "$real"
    done
}

# ask_git NUMBER FOLDER INPUT ARGUMENT...: runs git without the repository's filters, which are
# the project's code. Only `-c` turns them off in every version of git.
ask_git() {
    number=$1 place=$2 input=$3
    shift 3
    [ -n "$place" ] || return 0
    keys=$(git -c safe.directory='*' -C "$place" config --name-only --get-regexp '^filter\.')
    while IFS= read -r key; do
        case $key in
        *=*) return ;;
        ?*) set -- -c "$key=" "$@" ;;
        esac
    done <<END
$keys
END
    begin g "$number"
    printf %s "$input" | git "$@"
    status=$?
    begin s "$number"
    printf %s "$status"
}
