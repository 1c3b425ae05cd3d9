# shellcheck shell=bash
# Starts no VM
# scripts/check-includes, on small trees that each break one rule.

# source_file PATH [HEADER…]
source_file() {
    local header
    mkdir -p "$(dirname "$1")"
    for header in stdio.h "${@:2}"; do
        if [[ $header == */* ]]; then echo "#include \"$header\""; else echo "#include <$header>"; fi
    done >"$1"
}

# Enters a new tree that keeps every rule.
sound_tree() {
    cd "$(mktemp -d "$WORK/tree.XXXXXX")" || return
    source_file common/text.h
    source_file common/text.c common/text.h
    source_file model/plan.h common/text.h
    source_file store/project.h model/plan.h
    source_file config/trust.h store/project.h
    source_file provision/image.h config/trust.h
    source_file backends/backend.h provision/image.h
    source_file backends/lima/lima.h backends/backend.h
    source_file backends/registry.c backends/lima/lima.h
    echo 'bool is_lima = text_equal(name, "lima");' >>backends/registry.c
    source_file daemon/vm/vm.h backends/backend.h
    source_file daemon/control/up.h daemon/vm/vm.h
    echo 'const char *section = "lima";' >>daemon/control/up.h
    source_file cli/main.c model/plan.h
}

# finds TEXT…
finds() {
    local text
    exits 1 "$ROOT/scripts/check-includes" .
    for text; do has "$OUTPUT" "$text"; done
}

test_a_sound_tree_passes_in_silence() {
    sound_tree
    exits 0 "$ROOT/scripts/check-includes" .
    is "$OUTPUT" ''
}

test_a_folder_with_no_source_does_not_pass() {
    exits 2 "$ROOT/scripts/check-includes" "$(mktemp -d "$WORK/tree.XXXXXX")"
    has "$OUTPUT" 'has no C files'
}

test_an_include_that_points_up_is_named() {
    sound_tree
    source_file store/runs.c config/trust.h
    source_file common/log.c daemon/vm/vm.h
    finds 'store/runs.c:2: includes config/trust.h, but config/ is above store/' \
        'common/log.c:2: includes daemon/vm/vm.h, but daemon/ is above common/'
}

test_a_relative_path_does_not_hide_an_include() {
    sound_tree
    source_file common/log.c ../daemon/vm/vm.h common/../daemon/vm/vm.h
    finds 'common/log.c:2: includes ../daemon/vm/vm.h' 'common/log.c:3: includes common/../daemon'
}

test_the_cli_and_the_agent_get_only_model_and_common() {
    sound_tree
    source_file cli/up.c store/project.h
    source_file guest/main.c config/trust.h
    finds 'cli/up.c:2: includes store/project.h' 'guest/main.c:2: includes config/trust.h'
}

test_a_circle_of_files_is_found_through_a_c_file() {
    sound_tree
    source_file common/json.h common/text.h
    source_file common/text.c common/text.h common/json.h
    finds 'form a circle' 'common/text.c:3: includes common/json.h' 'common/json.h:2: includes common/text.h'
}

test_a_circle_of_subfolders_is_found_though_no_files_form_one() {
    sound_tree
    source_file daemon/control/settings.h
    source_file daemon/vm/work.c daemon/control/settings.h
    finds 'form a circle' 'daemon/vm/work.c:2: includes daemon/control/settings.h' \
        'daemon/control/up.h:2: includes daemon/vm/vm.h'
}

test_folders_of_one_layer_may_not_include_each_other_both_ways() {
    sound_tree
    source_file provision/cache.h
    source_file config/plan.c provision/cache.h
    finds 'form a circle' 'config/plan.c:2: includes provision/cache.h'
}

test_only_backends_may_include_the_header_of_one() {
    sound_tree
    source_file daemon/main.c backends/lima/lima.h
    finds 'daemon/main.c:2: includes backends/lima/lima.h'
}

test_only_backends_may_compare_the_name_of_one() {
    sound_tree
    echo 'if (strcmp("lima", name) == 0)' >daemon/one.c
    printf '%s\n' 'if (text_equal(backend_of(plan)->name,' '               "lima"))' >config/two.c
    finds 'daemon/one.c:1: compares the name of a backend' 'config/two.c:2: compares the name of a backend'
}
