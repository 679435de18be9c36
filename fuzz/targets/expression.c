/* An expression, as it is typed in the debugger. */
#include "debug/common/syntax.h"

#include "fuzz.h"

typedef struct {
    Arena arena;
    char *text;
} Input;

static void check_parts(const Expression *part, const char *text)
{
    expect(part->text.start >= text && part->text.start + part->text.length <= text + strlen(text),
           "a part's text lies in the input");
    for (size_t i = 0; i < COUNT_OF(part->operands) && part->operands[i]; i++)
        check_parts(part->operands[i], text);
}

static void parse(void *argument)
{
    Input *input = argument;

    check_parts(parse_expression(&input->arena, input->text), input->text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Input input = {.text = strndup((const char *)data, size)};
    Error error = {0};

    explained(arena_try(&input.arena, &error, parse, &input), &error);
    arena_release(&input.arena);
    free(input.text);
    return 0;
}
