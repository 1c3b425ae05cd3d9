/* What to do about a host that lacks something. `yard doctor` and failures give the same words. */
#pragma once

#include "common/json.h"
#include "common/os/advice_packages.h"

#define ADVICE_SUBORDINATE_IDS                                                                     \
    "sudo usermod --add-subuids 200000-265535 --add-subgids 200000-265535 $USER"

enum finding_level {
    FINDING_OK,
    FINDING_WARNING, /* yard works, but less well */
    FINDING_PROBLEM,
};

/* Appends {name, level, detail, fix}. `fix` is left out of a finding that is ok. */
void advice_add_finding(json_t *findings, const char *name, enum finding_level level,
                        const char *detail, const char *fix);
/* A finding on whether a program is installed. `path` is NULL if it is not. Blocks. */
void advice_add_program(json_t *findings, const char *name, const char *path,
                        enum finding_level if_missing);

/* Blocks. */
bool advice_is_wsl(void);
