# stop GROUP FILE...: ends a command, and removes the files staged for it.
stop_group "$1" && shift && rm -f -- "$@"
