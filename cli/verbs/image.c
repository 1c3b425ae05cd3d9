#include <stdlib.h>
#include <time.h>

#include "cli/output.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"

static void print_images(const json_t *images)
{
    json_auto_t *rows = json_pack("[[sssss]]", "ID", "ARCH", "BUILT", "SIZE", "SOURCE");
    size_t index;
    json_t *image;
    json_array_foreach (images, index, image) {
        const time_t built = (time_t)json_count(image, "built");
        char day[32] = "-";
        struct tm parts;
        if (built && gmtime_r(&built, &parts))
            strftime(day, sizeof(day), "%F", &parts);
        json_array_append_new(
            rows, json_pack("[ssss s+]", json_text(image, "id"), json_text(image, "arch"), day,
                            units_size(json_count(image, "bytes")).text, json_text(image, "source"),
                            json_flag(image, "in_use") ? ", in use" : ""));
    }
    output_table(rows);
}

static void print_result(const json_t *result)
{
    const json_t *removed = json_at(result, "removed");
    for (size_t i = 0; i < json_array_size(removed); i++)
        output_line("Removed %s (%s).", json_text(json_array_get(removed, i), "id"),
                    units_size(json_count(json_array_get(removed, i), "bytes")).text);
    if (removed && !json_array_size(removed))
        output_line("No unused image is left over, so none was deleted.");
    if (json_at(result, "images"))
        print_images(json_at(result, "images"));
    if (json_at(result, "digest")) {
        output_field("file", "%s", json_text(result, "file"));
        output_field("arch", "%s", json_text(result, "image.arch"));
        output_field("digest", "%s", json_text(result, "digest"));
    } else if (json_at(result, "image")) {
        output_line("This is now the default image. A running VM changes to it at `yard restart`, "
                    "and keeps its data.");
    }
}

static int run_image(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operands[0], *file = invocation->operands[1],
               *digest = invocation_value(invocation, "digest");
    if (digest && (!text_equal(action, "import") || !text_starts(digest, "sha256:")))
        return error_set(
            error, ERROR_USAGE,
            "--digest is only for `yard image import`, and its value must start with sha256:");
    AUTO_FREE char *path = file ? places_absolute(file) : text_copy("");
    json_auto_t *as_text = json_string(path);
    if (!as_text)
        return error_set(error, ERROR_USAGE, "the file's path is not valid UTF-8");
    json_auto_t *result =
        yardd_list("image",
                   json_pack("{so sO so}", "action", json_printable(action), "file", as_text,
                             "digest", json_printable(digest ? digest : "")),
                   error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(json_at(result, "images") ? json_at(result, "images") : result);
    print_result(result);
    if (text_equal(action, "fetch") && getenv("YARD_IMAGE_ADDRESS"))
        output_line("It has replaced any built or imported one, and is the default only while "
                    "YARD_IMAGE_ADDRESS has this value.");
    return 0;
}

static const struct verb_option image_options[] = {
    {"digest", 0, "DIGEST", "Import the file only if it has this sha256: digest"},
    {0},
};

const struct verb verb_image = {
    .name = "image",
    .function = run_image,
    .summary = "Manage the system images that VMs start from",
    .description = "  build          Build the default image again, with the latest updates\n"
                   "  fetch          Fetch the prebuilt image, and make it the default\n"
                   "  ls             List the images on this host\n"
                   "  export FILE    Write the default image to a file, for another host\n"
                   "  import FILE    Make such a file the default image\n"
                   "  prune          Delete the other images that no VM uses\n"
                   "These are not container images; `docker images` lists those.",
    .operands = "build|fetch|ls|export|import|prune [FILE]",
    .least = 1,
    .most = 2,
    .flags = VERB_REPORTS,
    .options = image_options,
};
