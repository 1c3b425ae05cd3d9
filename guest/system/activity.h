#pragma once

#include "guest/call_function.h"

/*
 * Gives {busy, containers}: whether any work of the user's runs, and whether any container does.
 * It also gives {features}; see common/protocol/channel.h. {features_only} spares the search.
 * With {hang_up}, first asks what still runs outside containers to end, and waits a little.
 */
call_function activity_report;
