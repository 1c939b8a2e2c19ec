# shellcheck shell=bash
# Bash completion for rigel-heap.

_rigel_heap() {
    local cur prev words cword split args
    _init_completion -s || return
    : "${words[*]}" "$cword" # bash-completion sets these too
    _count_args

    local choices
    if [[ $prev == --color ]]; then
        choices="auto always never"
    elif [[ $prev == @(-n|--limit|paths|object) ]]; then
        return
    elif [[ $cur == -* ]] && ! $split; then
        choices="--counts-only --limit --debug-file --no-debug-file --json --color --help --version"
    elif ((args >= 3)) && [[ $prev != @(--debug-file|export) ]]; then
        choices="summary types paths object locks async handles verify export"
    else
        _filedir
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
}

complete -F _rigel_heap rigel-heap
