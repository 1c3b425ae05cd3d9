#include "guest/engine/repairs/functions.h"

enum {
    CPU_PERIOD_MICROSECONDS = 100000,
    NANO_CPUS_PER_CPU = 1000000000,
};

void container_update_keep_restart_policy(struct transaction *transaction)
{
    if (*json_text(transaction->body, "RestartPolicy.Name"))
        return;
    AUTO_FREE char *name = transaction_subject(transaction);
    json_auto_t *container = transaction_inspect(transaction, name);
    json_t *policy = json_at(container, "HostConfig.RestartPolicy");
    if (policy)
        json_object_set(transaction->body, "RestartPolicy", policy);
}

void container_update_cpus(struct transaction *transaction)
{
    json_t *body = transaction->body;
    const uint64_t nano_cpus = json_count(body, "NanoCpus");
    if (!nano_cpus)
        return;
    if (json_count(body, "CpuPeriod") || json_count(body, "CpuQuota")) {
        transaction_refuse(transaction, STATUS_CONFLICT,
                           "yard: a number of CPUs cannot be set with a CPU period or quota");
        return;
    }
    const uint64_t quota = nano_cpus / (NANO_CPUS_PER_CPU / CPU_PERIOD_MICROSECONDS);
    json_object_set_new(body, "CpuPeriod", json_integer(CPU_PERIOD_MICROSECONDS));
    json_object_set_new(body, "CpuQuota", json_integer((json_int_t)quota));
}
