#include "review/request.h"

#include <fcntl.h>

#include "common/json.h"

static int parse_list(const json_t *object, const char *field, struct text_list *list,
                      struct error *error)
{
    const json_t *array = json_object_get(object, field);
    if (!array || json_is_null(array))
        return 0;
    text_list_add_json(list, array);
    if (!json_is_array(array) || list->count != json_array_size(array))
        return error_set(error, ERROR_USAGE, "`%s` must be a list of texts", field);
    return 0;
}

int review_request_parse(const json_t *object, struct review_request *request, struct error *error)
{
    *request = (struct review_request){
        .repo = json_text(object, "repo"),
        .tree = json_text(object, "tree"),
        .baseline = json_text(object, "baseline"),
        .journal = json_text(object, "journal"),
        .since = (int64_t)json_count(object, "since"),
        .digest = json_text(object, "digest"),
        .is_exact = json_flag(object, "exact"),
        .wants_patches = json_flag(object, "patch"),
    };
    if (parse_list(object, "hide", &request->hide, error) < 0)
        return -1;
    if (parse_list(object, "readonly", &request->readonly, error) < 0)
        return -1;
    if (parse_list(object, "paths", &request->paths, error) < 0)
        return -1;
    return parse_list(object, "touched", &request->touched, error);
}

void review_request_free(struct review_request *request)
{
    text_list_free(&request->hide);
    text_list_free(&request->readonly);
    text_list_free(&request->paths);
    text_list_free(&request->touched);
}

int review_request_open(const char *folder, const char *field, struct error *error)
{
    if (*folder != '/')
        return error_set(error, ERROR_USAGE, "`%s` must be the absolute path of a folder", field);
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? error_errno(error, "cannot open %s", folder) : fd;
}
