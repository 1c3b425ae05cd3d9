/*
 * Puts a secret's value in place of its placeholder, in one field of a request.
 *
 * The placeholder must be the whole credential: the field's value, what follows a word such as
 * "Bearer", or the user or password of Basic authentication. With free text around the value, a
 * guest could choose where a server's error message cuts it off, and a part is not recognised
 * coming back.
 */
#pragma once

#include "egress/broker/head.h"
#include "egress/broker/response/redactor.h"
#include "model/secret.h"

enum swap_result {
    SWAP_NOT_ITS_OWN, /* the field stays as it is */
    SWAP_DONE,
    SWAP_NO_VALUE,
};

/* Tells the redactor of any form of the value that it makes. */
enum swap_result swap_field(const struct secret *secret, struct field *field,
                            struct redactor *redactor);
