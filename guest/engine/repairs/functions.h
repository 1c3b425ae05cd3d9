/* The functions of the table, by the files that hold them. */
#pragma once

#include "guest/engine/repairs/table.h"

repair_function busybox_qualify_in_body, busybox_qualify_in_path, busybox_qualify_in_query;
repair_function container_inspect_empty_values, container_inspect_note_given,
    container_inspect_show_given;
repair_function container_list_show_health, container_list_with_paused;
repair_function container_remove_answer, container_remove_at_once, container_remove_conflict,
    container_state_conflict;
repair_function container_settings_mac_address, container_settings_runtime,
    container_settings_unset_variables, container_settings_volume_driver;
repair_function container_update_cpus, container_update_keep_restart_policy;
repair_function image_names_in_containers, image_names_in_images, image_names_in_removal;
repair_function links_at_create, links_at_start;
repair_function log_driver_choose;
repair_function moved_ports_in_inspect, moved_ports_in_list;
repair_function network_inspect_show_settings;
repair_function network_names_in_containers, network_names_in_create, network_names_in_inspect,
    network_names_inspect_mode, network_names_list_modes;
repair_function volumes_mark_anonymous, volumes_match_all_filters, volumes_prune,
    volumes_remove_by_whole_name, volumes_show_options;
