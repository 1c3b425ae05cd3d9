# shellcheck shell=bash
# Running a test file on a build of yardd that has a sanitizer, and finding what that reports.

# sanitizer_of FILE: prints address, thread or none. $SANITIZER overrules the file's header line.
sanitizer_of() {
    local asked=${SANITIZER:-}
    [ -n "$asked" ] || [ ! -f "$1" ] || asked=$(sed -n 's/^# Sanitizer: //p' "$1")
    echo "${asked:-none}"
}

sanitizer_build() {
    case $1 in
    address) make --silent OUT=build/asan SANITIZE=1 build/asan/yardd ;;
    thread) make --silent OUT=build/tsan THREAD_SANITIZE=1 build/tsan/yardd ;;
    none) ;;
    *) echo "The sanitizers are address, thread and none, not $1." >&2 && return 2 ;;
    esac
}

# sanitizer_use NAME: sets $PROGRAMS to the folder of the yard under test, and puts it on the PATH.
#
# yard starts the yardd beside it, and yardd finds its helpers in the same way. Those that are built
# along with yardd have the sanitizer too.
sanitizer_use() {
    export PROGRAMS=$ROOT/build
    [ "$1" != none ] || return 0
    local build=asan
    [ "$1" != thread ] || build=tsan
    PROGRAMS=$WORK/sanitized/bin
    PATH=$PROGRAMS:$PATH
    export ASAN_OPTIONS=detect_leaks=1 UBSAN_OPTIONS=print_stacktrace=1 TSAN_OPTIONS=second_deadlock_stack=1
    install -d "$PROGRAMS" || return
    ln -s "$ROOT/templates" "$WORK/sanitized/templates" || return
    find "$ROOT/build/" -maxdepth 1 -name 'yard*' -type f -executable -exec cp -t "$PROGRAMS" {} + || return
    find "$ROOT/build/$build/" -maxdepth 1 '(' -name yardd -o -name yard-egress ')' -exec cp -t "$PROGRAMS" {} + || return
    grep -q "__${build}_init" "$PROGRAMS/yardd" || fail "build/$build/yardd has no sanitizer"
}

# Prints the reports that were made since the last call. They are in the log of each YARD_HOME that
# the test used, or in its output if it ran yardd in the foreground.
sanitizer_take_reports() {
    local file pattern='Sanitizer|runtime error:'
    [ "$PROGRAMS" != "$ROOT/build" ] || return 0
    find "$WORK" -maxdepth 4 '(' -name 'yardd.log*' -o -path "$WORK/output" ')' -type f 2>/dev/null | while read -r file; do
        grep -qE "$pattern" "$file" || continue
        sed -nE "/$pattern/,\$p" "$file"
        : >"$file"
    done
}
