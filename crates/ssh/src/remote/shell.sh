# Sets hr_shell to what runs POSIX text: the account's own shell, unless that is fish or csh.
case ${SHELL:-sh} in
*fish | *csh) hr_shell="sh" ;;
*) hr_shell=${SHELL:-sh} ;;
esac
