/*
 * The search for the registries that a project needs. yard has no list of them. The repo's files
 * say which tools it uses, and name some hosts. The user's settings name their mirrors. Where
 * neither replaces a tool's default, the installed tool is asked for it. Last, the registries are
 * asked where their files are, and all names are looked up, to tell which are private.
 */
#pragma once

#include "daemon/init/survey.h"

enum search_reach {
    SEARCH_OFFLINE, /* it looks no name up, and asks no registry */
    SEARCH_ONLINE,
};

/* The survey must have its plan, task, variables and capabilities. Blocks. */
void search_registries(struct survey *survey, enum search_reach reach);
