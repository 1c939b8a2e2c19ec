# shellcheck shell=bash
# Bash completion for gcinfo-dump.

_gcinfo_dump() {
    local cur prev words cword split
    _init_completion -s || return
    : "${words[*]}" "$cword" # bash-completion sets these too

    local choices
    case $prev in
    --arch) choices="x64 arm64" ;;
    --color) choices="auto always never" ;;
    --target) choices=$(echo net{8,9,10,11}{,-{linux,osx,win}-{x64,arm64}}) ;;
    -m | --method | --load-address | --blob) return ;;
    --debug-file)
        _filedir
        return
        ;;
    *)
        $split && return
        if [[ $cur != -* ]]; then
            _filedir
            return
        fi
        choices="--method --disassemble --details --verify --stats --interrupted --faulted
            --load-address --debug-file --no-debug-file --arch --target --blob --json --color
            --help --version"
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
}

complete -F _gcinfo_dump gcinfo-dump
