/* `yard snapshot`. */
#include "store/snapshots.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"

static int pursue(struct request *request, enum vm_goal goal, struct error *error)
{
    if (planning_refresh(request, PLANNING_LENIENT, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_SNAPSHOTS, "`yard snapshot`", error) < 0)
        return -1;
    const char *name = json_text(request->message, "name");
    return vm_pursue_for(request->vm, goal, name, &request->task, error);
}

static int change(struct request *request, struct error *error)
{
    static const struct {
        const char *action;
        enum vm_goal goal;
    } actions[] = {
        {"save", VM_SNAPSHOT_SAVE}, {"restore", VM_SNAPSHOT_RESTORE}, {"rm", VM_SNAPSHOT_REMOVE}};
    const char *action = json_text(request->message, "action");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (text_equal(action, actions[i].action))
            return pursue(request, actions[i].goal, error);
    if (!*action || text_equal(action, "ls"))
        return 0;
    return error_set(error, ERROR_USAGE, "`snapshot` takes the action save, restore, rm or ls");
}

int operation_snapshot(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0)
        return -1;
    if (change(request, error) < 0)
        return -1;
    return json_object_set_new(request->result, "snapshots", snapshots_list(&request->project));
}
