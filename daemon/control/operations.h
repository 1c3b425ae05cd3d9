/* The functions that operation_table.c names. Each runs on its request's thread. */
#pragma once

#include "daemon/control/request.h"

typedef int operation(struct request *request, struct error *error);

/* power.c */
operation operation_up, operation_env, operation_down, operation_sleep, operation_rm;
/* What `up` does once it has located the project. */
operation power_up;
/* workspaces.c, changes.c */
operation operation_workspace, operation_changes;
/* status.c */
operation operation_status, operation_ls, operation_posture, operation_scarcity;
/* containers.c, logs.c */
operation operation_containers, operation_logs;
/* protections.c */
operation operation_protections;
/* report.c */
operation operation_plan, operation_locate, operation_daemon;
/* approve.c */
operation operation_trust, operation_init, operation_propose, operation_adopt;
/* network.c */
operation operation_grant, operation_net, operation_suggest, operation_control_port;
operation operation_guard_port, operation_revoke;
/* approvals.c, secrets.c */
operation operation_approvals, operation_decide, operation_secret;
/* run.c, records.c, snapshots.c */
operation operation_run, operation_runs, operation_snapshot;
/* audit.c */
operation operation_audit, operation_audit_verify, operation_audit_restart;
/* images.c, image_cache.c, doctor.c */
operation operation_image, operation_cache, operation_doctor;
/* box.c, ssh.c */
operation operation_box, operation_ssh;
/* subscribe.c, scoped_socket.c */
operation operation_subscribe, operation_scope;
