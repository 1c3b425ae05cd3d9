/* `yard snapshot`. */
#include "store/snapshots.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/planning.h"

static int pursue(struct request *request, enum vm_goal goal, struct error *error)
{
    if (planning_refresh(request, PLANNING_LENIENT, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_SNAPSHOTS, "`yard snapshot`", error) < 0)
        return -1;
    const char *name = json_text(request->message, "name");
    return vm_pursue_for(request->vm, goal, name, &request->task, error);
}

int operation_snapshot(struct request *request, struct error *error)
{
    static const struct {
        const char *action;
        enum vm_goal goal;
    } actions[] = {
        {"save", VM_SNAPSHOT_SAVE}, {"restore", VM_SNAPSHOT_RESTORE}, {"rm", VM_SNAPSHOT_REMOVE}};
    if (request_locate_known(request, error) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (!text_equal(json_text(request->message, "action"), actions[i].action))
            continue;
        if (pursue(request, actions[i].goal, error) < 0)
            return -1;
    }
    return json_object_set_new(request->result, "snapshots", snapshots_list(&request->project));
}
