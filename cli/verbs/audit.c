#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/buffer.h"
#include "common/text.h"

static bool is_detail(const char *name)
{
    static const char *const others[] = {"version", "time", "event",    "project",
                                         "path",    "line", "previous", "signature"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_equal(name, others[i]))
            return false;
    return true;
}

/* All but plain words are quoted, so that no value can pass for a further detail. */
static char *details_of(json_t *entry)
{
    struct buffer text = {0};
    if (!json_at(entry, "signature"))
        buffer_add_text(&text, "(unsigned) ");
    const char *name;
    json_t *value;
    json_object_foreach (entry, name, value) {
        if (!is_detail(name))
            continue;
        const char *word = json_string_value(value);
        AUTO_FREE char *quoted = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        buffer_printf(&text, "%s=%s ", name, word && text_is_plain(word, "-_.:/") ? word : quoted);
    }
    return buffer_take(&text);
}

static void print_entries(const json_t *entries, bool all)
{
    enum {
        PROJECT_COLUMN = 3
    };
    json_auto_t *rows = json_pack("[[sssss]]", "LINE", "TIME", "EVENT", "PROJECT", "DETAILS");
    size_t index;
    json_t *entry, *row;
    json_array_foreach (entries, index, entry) {
        AUTO_FREE char *line = text_format("%ju", (uintmax_t)json_count(entry, "line"));
        AUTO_FREE char *details = details_of(entry);
        const char *path = json_text(entry, "path");
        json_array_append_new(rows,
                              json_pack("[sssss]", line, json_text(entry, "time"),
                                        json_text(entry, "event"), *path ? path : "-", details));
    }
    if (!all)
        json_array_foreach (rows, index, row)
            json_array_remove(row, PROJECT_COLUMN);
    output_table(rows);
}

static int add_number(const struct invocation *invocation, const char *option, json_t *fields,
                      const char *field, struct error *error)
{
    const char *text = invocation_value(invocation, option);
    uint64_t number;
    if (!text)
        return 0;
    if (!text_to_number(text, INT64_MAX, &number) || number == 0)
        return error_set(error, ERROR_USAGE, "--%s takes a number from 1 up, not \"%s\"", option,
                         text);
    return json_object_set_new(fields, field, json_integer((json_int_t)number));
}

static int list(const struct invocation *invocation, struct error *error)
{
    const bool all = json_flag(invocation->options, "all");
    json_auto_t *fields = json_pack("{sb}", "all", all);
    if (add_number(invocation, "limit", fields, "count", error) < 0)
        return -1;
    if (add_number(invocation, "before", fields, "before", error) < 0)
        return -1;
    json_auto_t *result = yardd_list("audit", json_incref(fields), error);
    if (!result)
        return -1;
    const json_t *entries = json_at(result, "entries");
    if (invocation->json)
        return output_json(entries);
    print_entries(entries, all);
    if (json_flag(result, "more"))
        output_notice("there are earlier entries; add `--before %ju` to see them",
                      (uintmax_t)json_count(json_array_get(entries, 0), "line"));
    return 0;
}

static void print_intact(const json_t *verdict)
{
    const uintmax_t older = json_count(verdict, "older"), later = json_count(verdict, "unsigned");
    if (!json_count(verdict, "signed")) {
        output_line("Nothing is signed yet, so there is nothing to check.");
        if (older)
            output_field("older", "%ju, from an earlier yard; the next entry seals them", older);
        return;
    }
    output_line("The audit log is intact.");
    output_field("signed", "%ju", (uintmax_t)json_count(verdict, "signed"));
    if (older)
        output_field("older", "%ju, from an earlier yard; sealed by the first signed entry", older);
    if (later)
        output_field("unsigned", "%ju, the first at line %ju; nothing proves who wrote those",
                     later, (uintmax_t)json_count(verdict, "first_unsigned"));
    if (json_flag(verdict, "restarted"))
        output_field("restarted", "line 1 names the folder that has the log before this one");
    output_field("key", "%s", json_text(verdict, "key"));
    output_field("head", "%s", json_text(verdict, "head"));
}

static int verify(const struct invocation *invocation, struct error *error)
{
    const char *key = invocation_value(invocation, "key");
    const char *head = invocation_value(invocation, "head");
    json_t *pins = json_pack("{so? so?}", "key", key ? json_printable(key) : NULL, "head",
                             head ? json_printable(head) : NULL);
    json_auto_t *verdict = yardd_call("audit-verify", pins, error);
    if (!verdict)
        return -1;
    const bool ok = json_flag(verdict, "ok");
    if (invocation->json) {
        output_json(verdict);
        return ok ? 0 : 1;
    }
    if (ok) {
        print_intact(verdict);
        return 0;
    }
    error_fail(error, "the audit log fails its check: %s", json_text(verdict, "fault.detail"));
    return error_hint(error, "find out why; then `yard audit restart` keeps this log, and begins "
                             "a new one");
}

static int restart(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_call("audit-restart", NULL, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(result);
    output_line("Began a new audit log. The old one is in %s", json_text(result, "kept"));
    return 0;
}

static const struct action_option action_options[] = {
    {"all", "ls"}, {"limit", "ls"}, {"before", "ls"}, {"key", "verify"}, {"head", "verify"}, {0}};

static int run_audit(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operand_count ? invocation->operands[0] : "ls";
    if (invocation_check_action(invocation, "audit", action, action_options, error) < 0)
        return -1;
    if (text_equal(action, "ls"))
        return list(invocation, error);
    if (text_equal(action, "verify"))
        return verify(invocation, error);
    if (text_equal(action, "restart"))
        return restart(invocation, error);
    return error_set(error, ERROR_USAGE, "`yard audit` takes ls, verify or restart, not \"%s\"",
                     action);
}

static const struct verb_option audit_options[] = {
    {"all", 0, NULL, "List the entries of all projects, and those of the host"},
    {"limit", 'n', "COUNT", "List the newest COUNT entries instead of 50"},
    {"before", 0, "LINE", "List only entries before that line"},
    {"key", 0, "KEY", "Verify that the log still has this key"},
    {"head", 0, "HEAD", "Verify that the log still holds all that it did at this head"},
    {0},
};

const struct verb verb_audit = {
    .name = "audit",
    .function = run_audit,
    .summary = "Read or verify the signed log of trust, grants, secrets and runs",
    .description = "  ls         List this project's entries; this is the default\n"
                   "  verify     Find an edited, removed, reordered or cut-off entry, and print\n"
                   "             the key and the head, which you can keep elsewhere\n"
                   "  restart    Move a damaged log aside, and begin a new one",
    .operands = "[ls|verify|restart]",
    .most = 1,
    .flags = VERB_REPORTS,
    .options = audit_options,
};
