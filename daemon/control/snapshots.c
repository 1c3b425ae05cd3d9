/* `yard snapshot`. */
#include "store/snapshots.h"
#include "common/text.h"
#include "daemon/control/operations.h"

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
        if (request_plan(request, REQUEST_LENIENT, error) < 0 ||
            backend_require(request_backend(request), BACKEND_SNAPSHOTS, "`yard snapshot`", error) <
                0 ||
            vm_pursue_for(request->vm, actions[i].goal, json_text(request->message, "name"),
                          &request->task, error) < 0)
            return -1;
    }
    return json_object_set_new(request->result, "snapshots", snapshots_list(&request->project));
}
