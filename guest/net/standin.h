/*
 * Stand-in addresses. The guest never learns a name's real address: it gets a stand-in, and a
 * connection to that becomes a request to the host for the name.
 *
 * Programs that guard against forged requests refuse addresses that are not public. So a public
 * name's stand-in is from a public block in which nothing on the internet is served, and any other
 * name's is from a private block. A stand-in is a hash of its name: one that a program has stored
 * leads to the same name after a restart, or, until that name is looked up again, nowhere.
 *
 * Addresses are in network byte order.
 */
#pragma once

#include "common/net/address.h"

#define STANDIN_RESOLVER "198.18.0.1"

enum standin_kind {
    STANDIN_PUBLIC,
    STANDIN_PRIVATE,
};

/* Picks up the names that an earlier agent of this boot handed out. Borrows the path. */
void standin_load(const char *journal_path);
uint32_t standin_for(const char *name, enum standin_kind kind);
/* Whether any name has been given one since the boot. From any thread. */
bool standin_any_given(void);
/* Whether the address is in a block of stand-ins, handed out or not. */
bool standin_is_reserved(uint32_t address);
/* The name that a stand-in stands for, or NULL. Any other address as text. Caller frees. */
char *standin_host(uint32_t address);
