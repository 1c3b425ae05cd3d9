#include "egress/filters/table.h"

/* A row for each filter. plain_proxy_filter changes requests for the next hop, so it stays last. */
/* clang-format off */
#define FILTERS(ROW) \
    ROW(server_name_filter) \
    ROW(broker_filter) \
    ROW(plain_proxy_filter)
/* clang-format on */

#define DECLARE(name) extern const struct filter_kind name;
FILTERS(DECLARE)

#define LIST(name) &(name),
const struct filter_kind *const filter_table[] = {FILTERS(LIST) NULL};
