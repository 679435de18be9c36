/* printf() and assert() in a kernel. The format is the kernel's, so none of it reaches the host's
 * printf unchecked. */
#include "base/text.h"
#include "vm/isa/access.h"
#include "vm/isa/services.h"

#include <stdlib.h>

enum { MAX_STRING = 1 << 16, MAX_FIELD = 1 << 16, MAX_ARGUMENTS = 32 };

typedef struct {
    Warp *w;
    const Insn *in;
    unsigned lane;
    uint64_t next; /* the address of the next argument */
    int taken;
} Caller;

static uint64_t read_value(Caller *caller, uint64_t address, uint32_t bytes)
{
    const uint8_t *at =
        lane_access(caller->w, caller->in, caller->lane, address, ACCESS_LOAD, bytes);
    uint64_t value = 0;

    if (at)
        memcpy(&value, at, bytes);
    return value;
}

static uint64_t next_argument(Caller *caller, uint32_t bytes)
{
    uint64_t address = ROUND_UP(caller->next, bytes);

    caller->next = address + bytes;
    caller->taken++;
    return read_value(caller, address, bytes);
}

/* The caller frees it. */
static char *read_string(Caller *caller, uint64_t address, size_t limit)
{
    char *text = malloc(MAX_STRING + 1);
    size_t length = 0;

    if (!text)
        return NULL;
    while (length < MIN(limit, MAX_STRING) &&
           (text[length] = (char)read_value(caller, address + length, 1)))
        length++;
    text[length] = '\0';
    return text;
}

static int read_count(Caller *caller, const char **at)
{
    long count = **at == '*' ? (++*at, (int32_t)next_argument(caller, 4)) : 0;

    for (; **at >= '0' && **at <= '9'; ++*at)
        count = MIN(count * 10 + (**at - '0'), MAX_FIELD);
    return (int)MAX(MIN(count, MAX_FIELD), -MAX_FIELD);
}

typedef struct {
    Slice flags;
    int width, precision;
    unsigned bytes;
    char letter;
} Conversion;

static void print_conversion(Caller *caller, Conversion c, FILE *out)
{
    bool is_integer = strchr("diouxX", c.letter);
    Phrase format = phrase("%%%.*s*.*%s%c", SLICE_ARGS(c.flags), is_integer ? "ll" : "", c.letter);

    if (is_integer) {
        unsigned spare = 64 - 8 * c.bytes;
        uint64_t top = next_argument(caller, MAX(c.bytes, 4)) << spare;
        fprintf(out, format.text, c.width, c.precision,
                strchr("di", c.letter) ? (long long)top >> spare : (long long)(top >> spare));
    } else if (c.letter == 'c') {
        fprintf(out, format.text, c.width, -1, (int)next_argument(caller, 4));
    } else if (c.letter == 'p') {
        fprintf(out, format.text, c.width, -1, (void *)next_argument(caller, 8));
    } else if (c.letter == 's') {
        uint64_t address = next_argument(caller, 8);
        char *text = address ? read_string(caller, address, (size_t)c.precision) : NULL;
        fprintf(out, format.text, c.width, c.precision, text ? text : "(null)");
        free(text);
    } else {
        union {
            uint64_t bits;
            double value;
        } real = {next_argument(caller, 8)};
        fprintf(out, format.text, c.width, c.precision, real.value);
    }
}

/* conversion: `%` flags [width] [`.` precision] [size] letter. Returns what follows it. */
static const char *convert(Caller *caller, const char *start, FILE *out)
{
    const char *at = start + 1;
    Conversion c = {.flags = {at, MIN(strspn(at, "-+ #0"), 8)}, .precision = -1, .bytes = 4};

    at += strspn(at, "-+ #0");
    c.width = read_count(caller, &at);
    if (*at == '.') {
        at++;
        c.precision = read_count(caller, &at);
    }
    /* A card knows no other size: it prints `%zu` as it stands. */
    for (; *at == 'h' || *at == 'l'; at++)
        c.bytes = *at == 'h' ? MAX(c.bytes / 2, 1) : 8;
    c.letter = *at;
    if (c.letter == '%')
        fputc('%', out);
    else if (c.letter && strchr("diouxXcpsfFeEgGaA", c.letter) && caller->taken < MAX_ARGUMENTS)
        print_conversion(caller, c, out);
    else
        fwrite(start, 1, at - start + (c.letter != 0), out);
    return at + (c.letter != 0);
}

static void print_lane(Caller *caller, uint64_t format_address, FILE *out)
{
    char *format = read_string(caller, format_address, SIZE_MAX);

    for (const char *at = format; at && *at;) {
        if (*at == '%')
            at = convert(caller, at, out);
        else
            fputc(*at++, out);
    }
    free(format);
}

Step service_printf(Warp *w, const Insn *in, Mask active)
{
    const uint64_t *format = reg(w, in->src[0]), *arguments = reg(w, in->src[1]);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);

    if (!out)
        return warp_fail(w, in, active, FAULT_NO_MEMORY);
    w->launch->gpu->has_printed = true;
    FOR_ACTIVE (l, active) {
        Caller caller = {w, in, l, arguments[l]};
        if (format[l])
            print_lane(&caller, format[l], out);
        ((int32_t *)reg(w, in->dst[0]))[l] = format[l] ? caller.taken : -1;
    }
    if (fclose(out) == 0)
        launch_print(w->block->launch, in->site, w->block->index, (Slice){text, length});
    free(text);
    return warp_continue(w, in);
}

/* The sources: the condition's text, the file, the line and the function. */
Step service_assert(Warp *w, const Insn *in, Mask active)
{
    Dim3 block = w->block->position;

    FOR_ACTIVE (l, active) {
        Caller caller = {w, in, l};
        Dim3 thread = position_in(w->launch->info.block, (uint64_t)w->index * WARP_SIZE + l);
        char *condition = read_string(&caller, ((uint64_t *)reg(w, in->src[0]))[l], SIZE_MAX);
        char *file = read_string(&caller, ((uint64_t *)reg(w, in->src[1]))[l], SIZE_MAX);
        char *function = read_string(&caller, ((uint64_t *)reg(w, in->src[3]))[l], SIZE_MAX);
        if (condition && file && function && !w->launch->gpu->is_for_rerun)
            fprintf(stderr,
                    "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
                    file, ((uint32_t *)reg(w, in->src[2]))[l], function, block.x, block.y, block.z,
                    thread.x, thread.y, thread.z, condition);
        free(condition);
        free(file);
        free(function);
    }
    return active & w->alive ? warp_fail(w, in, active & w->alive, FAULT_ASSERT)
                             : warp_continue(w, in);
}
