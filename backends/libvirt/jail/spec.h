/*
 * What yard-jail is told, as a JSON file:
 *
 *   record     where to write the process's identity
 *   domain     the only one of libvirt's domains that may use this spec
 *   ids        [{inside, uid, gid, count}] for a user namespace; the first is the process's own
 *   isolate    no network, and a root with only the system's programs and what follows
 *   mounts     [{path, writable, plain_file}], each at its own path; the last refuses a link
 *   shares     [{path, writable, file}], each at its own path below SPEC_SHARES, parents first;
 *              one with a `source` takes its files from there
 *   one_owner  changes of owner succeed, and do nothing
 *   ram        {bytes}: QEMU's RAM, which yardd fills from a template; an earlier yardd names
 *              the file to fill it `from` instead
 *   few_files  lowers the descriptor limit, up to which libvirt closes each one before it forks
 *   keep_profile  AppArmor does not move the program into the profile that is named after its path
 */
#pragma once

#include "common/json.h"

/* libvirt decides QEMU's arguments, so there the spec's path comes in the environment. */
#define SPEC_VARIABLE "YARD_JAIL_SPEC"
#define SPEC_SHARES "/shares"

enum {
    SPEC_RAM_FD = 900
};

/* One entry of `ids`. */
static inline json_t *spec_id_range(uint32_t inside, uint32_t uid, uint32_t gid, uint32_t count)
{
    return json_pack("{sI sI sI sI}", "inside", (json_int_t)inside, "uid", (json_int_t)uid, "gid",
                     (json_int_t)gid, "count", (json_int_t)count);
}
