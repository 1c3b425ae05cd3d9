/* docs/control-protocol.md has the same table, and a unit test compares the two. */
#include "daemon/control/operation_table.h"

#include "common/text.h"

/* clang-format off */
const struct operation_row operation_table[] = {
    {"status", operation_status, .permission = PERMISSION_READ},
    {"ls", operation_ls, .permission = PERMISSION_READ,
     .reach = REACH_PROJECTS, .lists = {"projects"}},
    {"locate", operation_locate, .permission = PERMISSION_READ},
    {"plan", operation_plan, .permission = PERMISSION_READ,
     .fields = {{"as_trusted", FIELD_BOOLEAN}}},
    {"net", operation_net, .permission = PERMISSION_READ,
     .fields = {{"since", FIELD_INTEGER}, {"all", FIELD_BOOLEAN}}, .lists = {"destinations"}},
    {"suggest", operation_suggest, .permission = PERMISSION_READ, .lists = {"rules"}},
    {"approvals", operation_approvals, .permission = PERMISSION_READ,
     .reach = REACH_WAITING, .lists = {"approvals"}},
    {"scarcity", operation_scarcity, .permission = PERMISSION_READ},
    {"posture", operation_posture, .permission = PERMISSION_READ},
    {"protections", operation_protections, .permission = PERMISSION_READ},
    {"daemon", operation_daemon, .permission = PERMISSION_READ, .reach = REACH_NOTHING},
    {"audit", operation_audit, .permission = PERMISSION_READ,
     .fields = {{"all", FIELD_BOOLEAN}, {"count", FIELD_INTEGER}, {"before", FIELD_INTEGER}, {"event", FIELD_STRING}},
     .lists = {"entries"}},
    {"audit-verify", operation_audit_verify, .permission = PERMISSION_READ,
     .fields = {{"key", FIELD_STRING}, {"head", FIELD_STRING}},
     .reach = REACH_HOST},
    {"containers", operation_containers, .permission = PERMISSION_READ, .lists = {"containers"}},
    {"logs", operation_logs, .permission = PERMISSION_READ,
     .fields = {{"container", FIELD_STRING}, {"tail", FIELD_INTEGER}}},
    {"subscribe", operation_subscribe, .permission = PERMISSION_READ,
     .fields = {{"topics", FIELD_STRINGS}, {"all", FIELD_BOOLEAN}, {"runs", FIELD_BOOLEAN}}},

    {"up", operation_up, .permission = PERMISSION_POWER,
     .fields = {{"cold", FIELD_BOOLEAN}, {"restart", FIELD_BOOLEAN}, {"strict", FIELD_BOOLEAN}}},
    {"env", operation_env, .permission = PERMISSION_POWER},
    {"down", operation_down, .permission = PERMISSION_POWER,
     .fields = {{"all", FIELD_BOOLEAN}}},
    {"sleep", operation_sleep, .permission = PERMISSION_POWER},

    {"box", operation_box, .permission = PERMISSION_EXEC,
     .fields = {{"root", FIELD_BOOLEAN}, {"or_ssh", FIELD_BOOLEAN},
                {"keep_variables", FIELD_BOOLEAN}, {"strict", FIELD_BOOLEAN}}},
    {"ssh", operation_ssh, .permission = PERMISSION_EXEC,
     .fields = {{"connect", FIELD_BOOLEAN}}},
    {"run", operation_run, .permission = PERMISSION_EXEC,
     .fields = {{"command", FIELD_STRINGS}, {"variables", FIELD_STRINGS}, {"write", FIELD_BOOLEAN},
                {"network", FIELD_STRING}, {"seconds", FIELD_INTEGER}, {"from", FIELD_STRING},
                {"strict", FIELD_BOOLEAN}}},

    {"grant", operation_grant, .permission = PERMISSION_POLICY,
     .fields = {{"rules", FIELD_STRINGS}, {"allow", FIELD_BOOLEAN}, {"seconds", FIELD_INTEGER}}},
    {"revoke", operation_revoke, .permission = PERMISSION_POLICY,
     .fields = {{"rules", FIELD_STRINGS}}},
    {"decide", operation_decide, .permission = PERMISSION_POLICY, .reach = REACH_WAITING,
     .fields = {{"approval", FIELD_STRING}, {"allow", FIELD_BOOLEAN}, {"seconds", FIELD_INTEGER}}},
    {"control-port", operation_control_port, .permission = PERMISSION_POLICY,
     .fields = {{"port", FIELD_PORT}, {"guarded_port", FIELD_PORT}}},

    {"runs", operation_runs, .permission = PERMISSION_READ,
     .fields = {{"run", FIELD_STRING}, {"remove", FIELD_BOOLEAN}, {"output", FIELD_BOOLEAN},
                {"verify", FIELD_BOOLEAN}, {"all", FIELD_BOOLEAN}},
     .variant = {"remove", NULL, PERMISSION_DATA}, .lists = {"runs", "egress"}},
    {"snapshot", operation_snapshot, .permission = PERMISSION_READ,
     .fields = {{"action", FIELD_STRING}, {"name", FIELD_STRING}},
     .variant = {"action", "ls", PERMISSION_DATA}, .lists = {"snapshots"}},
    {"workspace", operation_workspace, .permission = PERMISSION_READ,
     .fields = {{"action", FIELD_STRING}, {"name", FIELD_STRING}, {"from", FIELD_STRING},
                {"force", FIELD_BOOLEAN}},
     .variant = {"action", "ls", PERMISSION_EXEC}, .lists = {"workspaces"},
     .runs_no_command = true},
    {"changes", operation_changes, .permission = PERMISSION_READ,
     .fields = {{"action", FIELD_STRING}, {"run", FIELD_STRING}, {"paths", FIELD_STRINGS},
                {"exact", FIELD_BOOLEAN}, {"patch", FIELD_BOOLEAN}, {"digest", FIELD_STRING}},
     .variant = {"action", "diff", PERMISSION_ADMIN}, .lists = {"changes", "paths"}},
    {"rm", operation_rm, .permission = PERMISSION_DATA, .fields = {{"force", FIELD_BOOLEAN}}},

    {"image", operation_image, .permission = PERMISSION_READ,
     .fields = {{"action", FIELD_STRING}, {"file", FIELD_STRING}, {"digest", FIELD_STRING}},
     .variant = {"action", "ls", PERMISSION_ADMIN}, .lists = {"images"},
     .reach = REACH_HOST, .hangup_cancels = true},
    {"cache", operation_cache, .permission = PERMISSION_READ,
     .fields = {{"action", FIELD_STRING}, {"seconds", FIELD_INTEGER}},
     .variant = {"action", "ls", PERMISSION_ADMIN}, .lists = {"repositories"},
     .reach = REACH_HOST},
    {"secret", operation_secret, .permission = PERMISSION_ADMIN,
     .fields = {{"action", FIELD_STRING}, {"name", FIELD_STRING}, {"hosts", FIELD_STRINGS},
                {"header", FIELD_STRING}, {"source", FIELD_STRING}, {"origin", FIELD_STRING},
                {"value", FIELD_STRING}},
     .lists = {"secrets"}, .reach = REACH_HOST},
    {"init", operation_init, .permission = PERMISSION_ADMIN,
     .fields = {{"variables", FIELD_STRINGS}, {"offline", FIELD_BOOLEAN},
                {"agent", FIELD_STRING}}},
    {"propose", operation_propose, .permission = PERMISSION_ADMIN,
     .fields = {{"variables", FIELD_STRINGS}, {"offline", FIELD_BOOLEAN},
                {"agent", FIELD_STRING}}},
    {"adopt", operation_adopt, .permission = PERMISSION_ADMIN},
    {"trust", operation_trust, .permission = PERMISSION_ADMIN,
     .fields = {{"approve", FIELD_STRING}, {"git", FIELD_BOOLEAN}, {"quiet", FIELD_BOOLEAN}}},
    {"doctor", operation_doctor, .permission = PERMISSION_ADMIN, .reach = REACH_HOST},

    {"audit-restart", operation_audit_restart, .permission = PERMISSION_OWNER, .reach = REACH_HOST},
    {"guard-port", operation_guard_port, .permission = PERMISSION_OWNER, .reach = REACH_HOST,
     .fields = {{"port", FIELD_PORT}}},
    {"scope", operation_scope, .permission = PERMISSION_OWNER,
     .fields = {{"permissions", FIELD_STRINGS}, {"all", FIELD_BOOLEAN},
                {"workspaces_only", FIELD_BOOLEAN}}},
    {0},
};
/* clang-format on */

const struct operation_row *operation_table_find(const char *name)
{
    for (const struct operation_row *row = operation_table; row->name; row++)
        if (text_equal(name, row->name))
            return row;
    return NULL;
}
