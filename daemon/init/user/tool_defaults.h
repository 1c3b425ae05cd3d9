#pragma once

#include "daemon/init/survey.h"

/*
 * Adds the default registry of each tool that needs one. yard knows none itself, and asks the
 * installed tool in a way that uses no network. For apt it adds the guest image's mirror. Go has
 * its own module. Blocks.
 */
void tool_defaults_search(struct survey *survey);
