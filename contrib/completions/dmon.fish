# The words come from `dmon --list-options`, so they are always those of the program at hand. Each
# of its lines is a word, what follows it and its help, between tabs.

function __dmon_value --argument-names program kind typed
    switch $kind
        case FILE
            __fish_complete_path $typed
        case DIR
            __fish_complete_directories $typed
        case KEY KEYS
            set -l before (string match -r -- '.*[,-]' $typed)
            $program --list-columns | string replace -r '^(\S+) +' "$before"'$1\t'
        case '*|*'
            string split '|' $kind
    end
end

function __dmon_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program $words[1]
    command -q $program; or return
    set -l lines ($program --list-options)
    set -l command
    if set -q words[2]; and contains -- $words[2] (string match -r '^\w+' -- $lines)
        set command $words[2]
        set lines ($program $command --list-options)
    end
    if test "$command" = run; and set -l at (contains -i -- -- $words)
        set -e words[1..$at]
        complete -C (string join ' ' -- (string escape -- $words) "$typed")
        return
    end

    set -l joined (string match -r -- '^(--[^=]+)=(.*)' $typed)
    for line in $lines
        set -l fields (string split \t -- $line)
        test $fields[2] = -; and continue
        if test $fields[1] = "$joined[2]"
            printf '%s\n' $fields[1]=(__dmon_value $program $fields[2] $joined[3])
            return
        else if test $fields[1] = $words[-1]
            __dmon_value $program $fields[2] $typed
            return
        end
    end

    if string match -q -- '-*' $typed
        string replace -rf '^(-\S+)\t[^\t]*' '$1' -- $lines
    else if test "$command" = run
        __fish_complete_command
    else
        # A command or a probe is named first.
        if test (count $words) = (count $program $command)
            string replace -rf '^(\w+)\t[^\t]*' '$1' -- $lines
        end
        if contains -- "$command" '' probe why
            for device in /sys/class/block/*
                string replace -r '.*/(.*)' '$1\tdevice' $device
            end
        end
        __fish_complete_path $typed
    end
end

complete -c dmon -f -a '(__dmon_complete)'
