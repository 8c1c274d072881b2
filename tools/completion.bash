# shellcheck shell=bash
# Bash completion for drmshader. Commands and options come from its --help.

_drmshader() {
    local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} choices='' i
    local models='nv50 nva0 nva5 a307 a320 a420 mali400 mali450'
    COMPREPLY=()

    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return 0
    done
    # Bash makes a word of the colon in virtual:MODEL.
    if [[ $word == : && $previous == virtual ]]; then
        word='' previous=:
    fi
    case $previous in
    --device) choices="auto cpu virtual: $(compgen -G '/dev/dri/renderD*')" ;;
    :) choices=$models ;;
    --target) choices="aos soa $models" ;;
    --driver) choices='drmshader system' ;;
    --dump) choices='ir passes asm dot' ;;
    --isa) choices='sse2 avx2 avx512 neon' ;;
    --stage) choices='vertex fragment geometry compute' ;;
    *)
        if ((COMP_CWORD == 1)); then
            choices="--help --version $("$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
        elif [[ $word == -* ]]; then
            choices="--help $("$program" "$command" --help 2>/dev/null |
                grep -oE -- '(--[a-z][a-z-]*|-O[012])' | sort -u)"
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    [[ ${COMPREPLY[*]} != virtual: ]] || compopt -o nospace 2>/dev/null
    return 0
}

complete -o default -F _drmshader drmshader
