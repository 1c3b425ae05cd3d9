/* The functions of the table, by the files that hold them. */
#pragma once

#include "guest/engine/repairs/table.h"

repair_function busybox_qualify_in_body, busybox_qualify_in_path, busybox_qualify_in_query;
repair_function links_at_create, links_at_start;
repair_function log_driver_choose;
repair_function moved_ports_in_inspect, moved_ports_in_list;
