/* The functions that operation_table.c names. Each runs on its request's thread. */
#pragma once

#include "daemon/control/request/request.h"

typedef int operation(struct request *request, struct error *error);

/* vm/power.c */
operation operation_up, operation_env, operation_down, operation_sleep, operation_rm;
/* What `up` does once it has located the project. */
operation power_up;
/* vm/box.c */
operation operation_box;
/* vm/ssh.c */
operation operation_ssh;
/* vm/run.c */
operation operation_run;
/* vm/records.c */
operation operation_runs;
/* vm/snapshots.c */
operation operation_snapshot;
/* vm/workspaces.c */
operation operation_workspace;
/* vm/changes.c */
operation operation_changes;

/* policy/trust.c */
operation operation_trust, operation_adopt;
/* policy/init.c */
operation operation_propose, operation_init;
/* policy/network.c */
operation operation_grant, operation_revoke, operation_guard_port, operation_control_port;
operation operation_net, operation_suggest;
/* policy/approvals.c */
operation operation_approvals, operation_decide;
/* policy/secrets.c */
operation operation_secret;
/* policy/scoped_socket.c */
operation operation_scope;
/* policy/protections.c */
operation operation_protections;

/* report/status.c */
operation operation_scarcity, operation_status, operation_ls, operation_posture;
/* report/containers.c */
operation operation_containers;
/* report/logs.c */
operation operation_logs;
/* report/report.c */
operation operation_plan, operation_locate, operation_daemon;
/* report/subscribe.c */
operation operation_subscribe;
/* report/audit.c */
operation operation_audit, operation_audit_verify, operation_audit_restart;

/* host/doctor.c */
operation operation_doctor;
/* host/images.c */
operation operation_image;
/* host/image_cache.c */
operation operation_cache;
