#pragma once

#include "daemon/init/survey.h"

/*
 * Adds Go's proxies and checksum database, from the user's settings or else the installed go, and
 * the hosts of the modules that pass the proxy by. It takes those modules off the survey's list of
 * packages, so that no proxy hears of them. Blocks.
 */
void go_settings_search(struct survey *survey);
