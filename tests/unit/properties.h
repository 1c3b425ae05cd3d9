/* What each parser promises for any input. The seeded tests and the fuzzer share these. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

typedef bool property(const struct buffer *input);

/* A refusal names the file. */
property property_config;
/* An audit line's seal covers all of it but the signature. */
property property_audit_seal;
/* A rule's spelling reads back as itself. */
property property_rule;
/* What passes is the start of what came in, and names no site but the permitted a.test. */
property property_inspector;
/* What yardd accepts from yard-egress is meant for it, with a known verdict and a plain host. */
property property_egress_report;
/* A question's name is a plain one, or empty. */
property property_dns;
/* What passes of a build's session is the start of what came in. */
property property_build_session;
/* What the image cache takes of a request stays within one repository, and adds no line to a head.
 */
property property_cache_request;
/* A challenge that is passed on names the new realm, and no other. */
property property_cache_challenge;
