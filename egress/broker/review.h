/* Decides on one request, the same for every version of HTTP. */
#pragma once

#include "egress/broker/link.h"
#include "egress/broker/refusal.h"
#include "egress/broker/response/response.h"

/*
 * Gives true if the request may go on. It then has its secrets and one Host field, and `response`
 * knows what to look for. Otherwise `refusal` is filled. The egress log hears of both.
 */
bool review_request(const struct link *link, struct head *request, struct response *response,
                    struct refusal *refusal);
