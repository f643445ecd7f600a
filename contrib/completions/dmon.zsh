#compdef dmon
# The words come from `dmon --list-options`, so they are always those of the program at hand. Each
# of its lines is a word, what follows it and its help, between tabs.

local program=${~words[1]} command line action
local -a lines fields specs names columns
lines=(${(f)"$($program --list-options 2>/dev/null)"})
if ((CURRENT > 2)) && [[ $words[2] != -* && -n ${(M)lines:#$words[2]$'\t'*} ]]; then
    command=$words[2]
    lines=(${(f)"$($program $command --list-options)"})
    shift words
    ((CURRENT--))
fi

local -i dashes=${words[(i)--]}
if [[ $command == run ]] && ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

for line in $lines; do
    fields=("${(@ps:\t:)line}")
    if [[ $fields[1] != -* ]]; then
        ((CURRENT > 2)) || names+=("$fields[1]:$fields[3]")
        continue
    fi
    case $fields[2] in
    -) specs+=("$fields[1]""[$fields[3]]"); continue ;;
    FILE) action=_files ;;
    DIR) action='_files -/' ;;
    KEY | KEYS)
        columns=(${${(f)"$($program --list-columns)"}%% *})
        action="_sequence compadd - $columns"
        ;;
    *\|*) action="(${fields[2]//\|/ })" ;;
    *) action=' ' ;;
    esac
    [[ $fields[1] == --* ]] && fields[1]+== || fields[1]+=+
    specs+=("$fields[1]""[$fields[3]]:$fields[2]:$action")
done

_dmon_target() {
    local -a devices=(/sys/class/block/*(N:t))
    _alternative 'names:name:{_describe name names}' 'devices:device:compadd -a devices' 'files:path:_files'
}

case $command in
'' | probe | why) _arguments -s -S $specs '*: :_dmon_target' ;;
run) _arguments -s $specs '(-)1:command:_command_names -e' '*:file:_files' ;;
*) _arguments -s -S $specs '*:file:_files' ;;
esac
