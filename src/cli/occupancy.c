/* heddle occupancy. */
#include "base/settings.h"
#include "cli/command.h"
#include "cli/judge.h"
#include "cli/query.h"
#include "cli/real_gpu.h"
#include "findings/json_values.h"
#include "profile/figures.h"

enum { DEVICE, REGISTERS, BLOCK, SHARED, MOST_REGISTERS = 1 << 16 };

static Option options[] = {
    [DEVICE] = {"--device", "NAME", "a card, sm_XY, a saved file or gpu (default h100)",
                DEFAULT_DEVICE},
    [REGISTERS] = {"--registers", "N", "for each thread"},
    [BLOCK] = {"--block", "SIZE", "threads, as 256 or 16x16 (default: the best)"},
    [SHARED] = {"--shared", "BYTES", "shared memory for each block, as 4096 or 48K", "0"},
    {0},
};

static int answer(Query *query)
{
    const Card *card = card_or_real(options[DEVICE].value, query->arena.error);
    Dim3 block = options[BLOCK].value ? query_shape(query, &options[BLOCK]) : (Dim3){0};
    uint32_t shared = query_size(query, &options[SHARED]);

    if (!card)
        arena_escape(&query->arena);
    if (!options[REGISTERS].value)
        arena_fail(&query->arena, "give the kernel's --registers; `heddle inspect` finds them");
    KernelNeeds needs = {.registers = query_count(query, &options[REGISTERS])};
    if (needs.registers > MOST_REGISTERS)
        arena_fail(&query->arena, "--registers is for one thread, and no card has %u",
                   needs.registers);
    json_object_update_new(query->document,
                           json_pack("{ss ss si si}", "device", card->key, "name", card->name,
                                     "registers", needs.registers, "shared_bytes", shared));
    return !judge(card, needs, options[BLOCK].value ? &block : NULL, shared, query->document);
}

static void print(const json_t *answer, FILE *out)
{
    fprintf(out, "%s, %s a thread, %s of shared memory a block\n", text_at(answer, "name"),
            counted(number_at(answer, "registers"), "register").text,
            counted(number_at(answer, "shared_bytes"), "byte").text);
    print_judgement(answer, out);
    fprintf(out, "\n%s\n", occupancy_caution);
}

static void print_options(void)
{
    query_print_options(options);
    puts("\nThe exit status is 0 if the kernel launches, and 1 if not.");
}

static int run(int count, char **arguments)
{
    return query_run((Query){options, .answer = answer, .print = print}, arguments);
}

COMMAND(occupancy, 52, "--registers N [options]",
        "Say whether a launch fits, and what limits its occupancy", print_options, run)
