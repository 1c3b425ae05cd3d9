/*
 * A project's own certificate authority, with which the broker stands for the opened hosts. It is
 * constrained to their names. When those change it gets a new certificate for the same key, so a
 * program that has the old one goes on trusting it for the old names.
 */
#pragma once

#include "model/broker_terms.h"
#include "model/project.h"

/* Fills in the terms' key and certificate, and first makes or renews them if need be. Blocks. */
int authority_obtain(const struct project *project, struct broker_terms *terms,
                     struct error *error);
