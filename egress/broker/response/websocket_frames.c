#include "egress/broker/response/websocket_frames.h"

#include <sys/param.h>

enum {
    /* In a frame's first byte. */
    BIT_LAST = 0x80,
    BITS_OF_EXTENSIONS = 0x70,
    BITS_OF_OPCODE = 0x0f,
    BIT_CONTROL = 0x08,
    OPCODE_CONTINUATION = 0,
    /* In its second. */
    BIT_MASKED = 0x80,
    SHORT_LIMIT = 125,
    LENGTH_IN_2_BYTES = 126,
    LENGTH_IN_8_BYTES = 127,

    FRAGMENT_SIZE = 64 * 1024, /* a smaller message goes out as one frame */
};

struct frame_head {
    uint8_t first_byte;
    size_t size;
    uint64_t length;
};

static size_t length_bytes(uint8_t code)
{
    if (code == LENGTH_IN_8_BYTES)
        return 8;
    return code == LENGTH_IN_2_BYTES ? 2 : 0;
}

/* Gives false if it is not all there yet. */
static bool read_head(const struct buffer *input, struct frame_head *head)
{
    const uint8_t *bytes = (const uint8_t *)input->data;
    if (input->length < 2 || input->length < 2 + length_bytes(bytes[1]))
        return false;
    *head = (struct frame_head){.first_byte = bytes[0], .size = 2 + length_bytes(bytes[1])};
    if (head->size == 2)
        head->length = bytes[1];
    for (size_t i = 2; i < head->size; i++)
        head->length = head->length << 8 | bytes[i];
    return true;
}

static void put_head(struct buffer *output, uint8_t first_byte, uint64_t length)
{
    uint8_t code = length > UINT16_MAX ? LENGTH_IN_8_BYTES : LENGTH_IN_2_BYTES;
    if (length <= SHORT_LIMIT)
        code = (uint8_t)length;
    buffer_add(output, (const uint8_t[]){first_byte, code}, 2);
    for (size_t i = length_bytes(code); i-- > 0;)
        buffer_add(output, &(uint8_t){(uint8_t)(length >> (8 * i))}, 1);
}

static void put_fragment(struct websocket_frames *frames, bool is_last, struct buffer *output)
{
    put_head(output, frames->opcode | (is_last ? BIT_LAST : 0), frames->payload.length);
    buffer_add(output, frames->payload.data, frames->payload.length);
    buffer_drop(&frames->payload, frames->payload.length);
    frames->opcode = OPCODE_CONTINUATION;
}

static void pass_payload(struct websocket_frames *frames, struct redactor *redactor,
                         struct buffer *input, struct buffer *output)
{
    const size_t length = (size_t)MIN(frames->left, input->length);
    redactor_feed(redactor, input->data, length, &frames->payload);
    buffer_drop(input, length);
    frames->left -= length;
    frames->in_frame = frames->left > 0;
    frames->in_message = frames->in_frame || !frames->frame_is_last;
    if (!frames->in_message)
        redactor_flush(redactor, &frames->payload);
    if (!frames->in_message || frames->payload.length >= FRAGMENT_SIZE)
        put_fragment(frames, !frames->in_message, output);
}

static bool begin_data_frame(struct websocket_frames *frames, const struct frame_head *head)
{
    const uint8_t opcode = head->first_byte & BITS_OF_OPCODE;
    if (frames->in_message != (opcode == OPCODE_CONTINUATION))
        return false;
    if (!frames->in_message)
        frames->opcode = opcode;
    frames->in_frame = true;
    frames->frame_is_last = head->first_byte & BIT_LAST;
    frames->left = head->length;
    return true;
}

bool websocket_frames_step(struct websocket_frames *frames, struct redactor *redactor,
                           struct buffer *input, struct buffer *output)
{
    for (;;) {
        if (frames->in_frame)
            pass_payload(frames, redactor, input, output);
        struct frame_head head;
        if (!read_head(input, &head))
            return true;
        if ((head.first_byte & BITS_OF_EXTENSIONS) || (input->data[1] & BIT_MASKED))
            return false;
        if (!(head.first_byte & BIT_CONTROL)) {
            buffer_drop(input, head.size);
            if (!begin_data_frame(frames, &head))
                return false;
            continue;
        }
        if (head.length > SHORT_LIMIT)
            return false;
        const size_t size = head.size + (size_t)head.length;
        if (input->length < size)
            return true;
        redactor_apply(redactor, input->data + head.size, (size_t)head.length);
        buffer_add(output, input->data, size);
        buffer_drop(input, size);
    }
}
