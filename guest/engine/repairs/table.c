#include "guest/engine/repairs/table.h"

#include "guest/engine/repairs/functions.h"

const struct repair repairs[] = {
    {
        .route = "POST ?(/libpod)/containers/create",
        .reason = "It takes \"busybox\" for the image that yard has put there.",
        .test = "busybox_is_the_public_image",
        .before = busybox_qualify_in_body,
    },
    {
        .route = "POST @(/images/create|/libpod/images/pull)",
        .reason = "It pulls \"busybox\" from localhost, after the image that yard has put there.",
        .test = "busybox_is_the_public_image",
        .before = busybox_qualify_in_query,
    },
    {
        .route = "* ?(/libpod)/images/busybox?(:latest)?(/*)",
        .reason = "It shows, tags and removes yard's image for \"busybox\".",
        .test = "busybox_is_the_public_image",
        .before = busybox_qualify_in_path,
    },
    {
        .route = "POST /containers/create",
        .reason = "It refuses the log driver \"local\", and calls those that it lacks invalid.",
        .test = "log_drivers_are_mapped_or_refused",
        .before = log_driver_choose,
    },
    {
        .route = "POST /containers/create",
        .reason = "It refuses links.",
        .test = "a_link_gives_its_target_an_alias",
        .before = links_at_create,
    },
    {
        .route = "POST /containers/*/@(start|restart)",
        .reason = "The target of a link may have been made anew, without its alias.",
        .test = "a_start_gives_a_new_target_its_alias",
        .before = links_at_start,
    },
    {
        .route = "GET ?(/libpod)/containers/*/json",
        .reason = "It cannot know that a port has another number on the host.",
        .test = "moved_ports_are_shown_as_the_host_has_them",
        .after = moved_ports_in_inspect,
    },
    {
        .route = "GET ?(/libpod)/containers/json",
        .reason = "It cannot know that a port has another number on the host.",
        .test = "moved_ports_are_shown_as_the_host_has_them",
        .after = moved_ports_in_list,
    },
    {0},
};
