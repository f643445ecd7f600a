# bash completion for dmon. The words come from `dmon --list-options`, so they are always those of
# the program at hand. Each of its lines is a word, what follows it and its help, between tabs.

_dmon_offer() {
    local word
    while IFS= read -r word; do
        [[ $word != "$1"* ]] || COMPREPLY+=("${2-}$word")
    done
}

# _dmon_value PROGRAM KIND TYPED
_dmon_value() {
    case $2 in
    FILE) compopt -o default ;;
    DIR) compopt -o dirnames ;;
    KEY | KEYS) _dmon_offer "${3##*[,-]}" "${3%"${3##*[,-]}"}" < <("$1" --list-columns | cut -d' ' -f1) ;;
    *'|'*) _dmon_offer "$3" <<<"${2//|/$'\n'}" ;;
    esac
}

_dmon() {
    local program=${1/#\~/$HOME} typed=$2 previous=$3 command='' words follows i
    COMPREPLY=()
    words=$("$program" --list-options 2>/dev/null) || return
    if ((COMP_CWORD > 1)) && grep -v '^-' <<<"$words" | cut -f1 | grep -qxF -- "${COMP_WORDS[1]}"; then
        command=${COMP_WORDS[1]}
        words=$("$program" "$command" --list-options)
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ $command == run && ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 < COMP_CWORD)) || _dmon_offer "$typed" < <(compgen -c -- "$typed")
        compopt -o default
        return
    done

    # bash splits --option=value into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    follows=$(awk -F'\t' -v word="$previous" '$1 == word && $2 != "-" { print $2 }' <<<"$words")
    if [[ $follows ]]; then
        _dmon_value "$program" "$follows" "$typed"
    elif [[ $typed == -* ]]; then
        _dmon_offer "$typed" < <(cut -f1 <<<"$words")
    else
        # A command or a probe is named first.
        [[ $previous != "${command:-$1}" ]] || _dmon_offer "$typed" < <(grep -v '^-' <<<"$words" | cut -f1)
        case $command in
        '' | probe | why) _dmon_offer "$typed" < <(command ls /sys/class/block 2>/dev/null) ;;
        run) _dmon_offer "$typed" < <(compgen -c -- "$typed") ;;
        esac
        compopt -o default
    fi
}

complete -F _dmon dmon
