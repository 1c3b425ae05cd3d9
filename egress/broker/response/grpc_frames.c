#include "egress/broker/response/grpc_frames.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/param.h>

#include "egress/broker/response/decoder.h"

enum {
    PREFIX_SIZE = 5,
    FLAG_COMPRESSED = 1,
};

static void put_prefix(struct buffer *output, uint8_t flags, size_t length)
{
    const uint32_t on_wire = htonl((uint32_t)length);
    buffer_add(output, &flags, 1);
    buffer_add(output, &on_wire, sizeof(on_wire));
}

static bool unpack(const char *coding, struct buffer *packed, struct buffer *message)
{
    struct decoder *decoder = coding ? decoder_new(coding) : NULL;
    bool sound = decoder != NULL;
    while (sound && (packed->length || !decoder_is_whole(decoder))) {
        const size_t packed_before = packed->length, before = message->length;
        sound = decoder_step(decoder, packed, message);
        sound &= packed->length < packed_before || message->length > before;
        sound &= message->length <= GRPC_COMPRESSED_LIMIT;
    }
    decoder_free(decoder);
    return sound;
}

static bool pass_compressed(const struct grpc_frames *frames, const struct redactor *redactor,
                            size_t length, struct buffer *input, struct buffer *output)
{
    if (input->length < PREFIX_SIZE + length)
        return length <= GRPC_COMPRESSED_LIMIT;
    AUTO_BUFFER struct buffer packed = {0};
    AUTO_BUFFER struct buffer message = {0};
    buffer_add(&packed, input->data + PREFIX_SIZE, length);
    if (!unpack(frames->coding, &packed, &message))
        return false;
    redactor_apply(redactor, message.data, message.length);
    put_prefix(output, (uint8_t)(input->data[0] & ~FLAG_COMPRESSED), message.length);
    buffer_add(output, message.data, message.length);
    buffer_drop(input, PREFIX_SIZE + length);
    return true;
}

static void pass_plain(struct grpc_frames *frames, struct redactor *redactor, struct buffer *input,
                       struct buffer *output)
{
    const size_t length = MIN(frames->left, input->length);
    redactor_feed(redactor, input->data, length, output);
    buffer_drop(input, length);
    frames->left -= length;
    if (!frames->left)
        redactor_flush(redactor, output);
}

bool grpc_frames_step(struct grpc_frames *frames, struct redactor *redactor, struct buffer *input,
                      struct buffer *output)
{
    for (;;) {
        if (frames->left)
            pass_plain(frames, redactor, input, output);
        if (input->length < PREFIX_SIZE)
            return true;
        uint32_t on_wire;
        memcpy(&on_wire, input->data + 1, sizeof(on_wire));
        const uint8_t flags = (uint8_t)input->data[0];
        if (flags & FLAG_COMPRESSED)
            return pass_compressed(frames, redactor, ntohl(on_wire), input, output);
        frames->left = ntohl(on_wire);
        put_prefix(output, flags, frames->left);
        buffer_drop(input, PREFIX_SIZE);
    }
}
