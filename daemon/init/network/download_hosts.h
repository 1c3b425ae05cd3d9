#pragma once

#include "daemon/init/survey.h"

/*
 * Many registries keep their files on another host than their index, and only the index says
 * which. This asks each index of the survey about a package, and adds those hosts. Blocks.
 */
void download_hosts_search(struct survey *survey);
