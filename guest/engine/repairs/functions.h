/* The functions of the table, by the folders and files that hold them. */
#pragma once

#include "guest/engine/transaction.h"

/* containers/ */
repair_function container_inspect_empty_values, container_inspect_note_given,
    container_inspect_show_given;
repair_function container_list_drop_strays, container_list_show_health, container_list_with_paused;
repair_function container_remove_answer, container_remove_at_once, container_remove_conflict,
    container_state_conflict;
repair_function container_settings_mac_address, container_settings_runtime,
    container_settings_unset_variables, container_settings_volume_driver;
repair_function container_update_cpus, container_update_keep_restart_policy;
upgrade_function early_attach_defer_failure;
repair_function failed_start_name_missing_program, failed_start_remove;
repair_function health_at_create, health_in_inspect;
repair_function log_driver_choose;
repair_function old_podman_warn;
repair_function seccomp_profile_remove, seccomp_profile_store;
repair_function settings_drop_needless, settings_refuse_gpus, settings_refuse_reserved_addresses,
    settings_share_hostname, settings_warn_of_ignored;
repair_function shared_namespaces_at_removal, shared_namespaces_in_list;

/* images/ */
repair_function build_prune_answer;
target_function classic_build_list_hosts, classic_build_omit_label, classic_build_set_network;
repair_function busybox_qualify_in_body, busybox_qualify_in_path, busybox_qualify_in_query;
repair_function forced_image_removal_spare_containers;
repair_function image_config_add_healthcheck;
repair_function image_names_in_containers, image_names_in_images, image_names_in_removal;
repair_function short_names_qualify_in_body, short_names_qualify_in_path,
    short_names_qualify_in_save;
target_function short_names_qualify_new;

/* networks/ */
repair_function container_dns_ask_for_resolver, container_dns_hide_names,
    container_dns_qualify_names;
repair_function links_at_create, links_at_start;
repair_function moved_ports_in_inspect, moved_ports_in_list;
repair_function network_inspect_show_settings;
repair_function network_names_in_containers, network_names_in_create, network_names_in_inspect,
    network_names_inspect_mode, network_names_list_modes;
repair_function port_range_choose;

/* storage/ */
repair_function archive_owner_keep;
repair_function mounts_mend_binds, mounts_mend_tmpfs, mounts_mend_volumes;
repair_function read_only_cover_folders;
repair_function volumes_mark_anonymous, volumes_match_all_filters, volumes_prune,
    volumes_remove_by_whole_name, volumes_show_options;
