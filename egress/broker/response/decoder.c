#include "egress/broker/response/decoder.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>

#include "common/text.h"

enum {
    STEP_SIZE = 64 * 1024,
    ZSTD_WINDOW_BITS = 23, /* the most that HTTP permits */
    ZLIB_OR_GZIP_HEADER = 32,
};

/* Each kind moves both pointers on, and counts both lengths down. */
struct step {
    const uint8_t *input;
    size_t input_left;
    uint8_t *output;
    size_t room;
};

typedef bool step_function(struct decoder *decoder, struct step *step);

struct decoder {
    step_function *step;
    bool whole;
    z_stream zlib; /* its state is NULL before the first byte */
    BrotliDecoderState *brotli;
    ZSTD_DCtx *zstd;
};

/* Some servers leave zlib's header out of what they call deflate. */
static int window_bits(uint8_t first_byte)
{
    const bool has_header = first_byte == 0x1f || (first_byte & 0x0f) == Z_DEFLATED;
    return has_header ? MAX_WBITS + ZLIB_OR_GZIP_HEADER : -MAX_WBITS;
}

static bool step_zlib(struct decoder *decoder, struct step *step)
{
    z_stream *zlib = &decoder->zlib;
    if (!zlib->state && inflateInit2(zlib, window_bits(step->input[0])) != Z_OK)
        return false;
    /* A gzip file may have several members. */
    if (decoder->whole)
        inflateReset(zlib);
    zlib->next_in = step->input;
    zlib->avail_in = (uInt)step->input_left;
    zlib->next_out = step->output;
    zlib->avail_out = (uInt)step->room;
    const int result = inflate(zlib, Z_SYNC_FLUSH);
    *step = (struct step){zlib->next_in, zlib->avail_in, zlib->next_out, zlib->avail_out};
    decoder->whole = result == Z_STREAM_END;
    return decoder->whole || result == Z_OK || result == Z_BUF_ERROR;
}

static bool step_brotli(struct decoder *decoder, struct step *step)
{
    if (decoder->brotli && decoder->whole)
        return false;
    if (!decoder->brotli)
        decoder->brotli = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    const BrotliDecoderResult result = BrotliDecoderDecompressStream(
        decoder->brotli, &step->input_left, &step->input, &step->room, &step->output, NULL);
    decoder->whole = result == BROTLI_DECODER_RESULT_SUCCESS;
    return result != BROTLI_DECODER_RESULT_ERROR;
}

static bool step_zstd(struct decoder *decoder, struct step *step)
{
    if (!decoder->zstd) {
        decoder->zstd = ZSTD_createDCtx();
        ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS);
    }
    ZSTD_inBuffer input = {.src = step->input, .size = step->input_left};
    ZSTD_outBuffer output = {.dst = step->output, .size = step->room};
    const size_t result = ZSTD_decompressStream(decoder->zstd, &output, &input);
    *step = (struct step){step->input + input.pos, step->input_left - input.pos,
                          step->output + output.pos, step->room - output.pos};
    decoder->whole = result == 0;
    return !ZSTD_isError(result);
}

static step_function *step_for(const char *coding)
{
    static const struct {
        const char *coding;
        step_function *step;
    } kinds[] = {{"gzip", step_zlib},
                 {"x-gzip", step_zlib},
                 {"deflate", step_zlib},
                 {"br", step_brotli},
                 {"zstd", step_zstd}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_equal(coding, kinds[i].coding))
            return kinds[i].step;
    return NULL;
}

bool decoder_knows(const char *coding)
{
    return step_for(coding) != NULL;
}

struct decoder *decoder_new(const char *coding)
{
    if (!decoder_knows(coding))
        return NULL;
    struct decoder *decoder = memory_new(sizeof(*decoder));
    *decoder = (struct decoder){.step = step_for(coding), .whole = true};
    return decoder;
}

bool decoder_step(struct decoder *decoder, struct buffer *input, struct buffer *output)
{
    static uint8_t block[STEP_SIZE];
    if (decoder->whole && !input->length)
        return true;
    const size_t offered = MIN(input->length, sizeof(block));
    struct step step = {(const uint8_t *)buffer_text(input), offered, block, sizeof(block)};
    const bool sound = decoder->step(decoder, &step);
    buffer_drop(input, offered - step.input_left);
    buffer_add(output, block, sizeof(block) - step.room);
    return sound;
}

bool decoder_is_whole(const struct decoder *decoder)
{
    return decoder->whole;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    inflateEnd(&decoder->zlib);
    BrotliDecoderDestroyInstance(decoder->brotli);
    ZSTD_freeDCtx(decoder->zstd);
    free(decoder);
}
