# stop GROUP CONNECTION FILE...: ends a command, and removes the files staged for it.
is_same_server "$2" && stop_group "$1" && shift 2 && rm -f -- "$@"
