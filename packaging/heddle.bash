# shellcheck shell=bash
# Completes commands, options and kinds from the command's own help, so that it is never out of date.
_heddle() {
    local words typed=$2 before=
    if ((COMP_CWORD == 1)); then
        words="$("$1" --help | awk '$1 == "heddle" { print $2 }') --help --version"
    elif [[ $3 == --skip ]]; then
        words=$("$1" check --help | awk 'listing { print $1 } /^The kinds/ { listing = 1 }')
        typed=${2##*,}
        before=${2%"$typed"}
    elif [[ $2 == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | awk '$1 ~ /^--/ { print $1 }')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$words" -- "$typed")
}
complete -o default -F _heddle heddle
