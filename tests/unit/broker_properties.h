/* What the broker's parsers promise for any input. The seeded tests and the fuzzer share these. */
#pragma once

#include "tests/unit/properties.h"

#define BROKER_VALUE "real-value/1234+"
#define BROKER_PLACEHOLDER "placeholder12345"

/* In these two, a "|" parts what the guest sends from what the server does. */

/* The server is asked only for what the rule permits, and the guest never gets the value. */
property property_broker_http1;
/* The guest never gets the value. Both peers have opened their sessions and one stream. */
property property_broker_http2;
/* The first byte chooses a framing and a compression. No plain body that comes out has the value.
 */
property property_broker_response;
/* A path that matches a folder's pattern stays in that folder, however often it is decoded. */
property property_broker_path;
