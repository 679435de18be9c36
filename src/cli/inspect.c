/* heddle inspect. */
#include "base/settings.h"
#include "cli/command.h"
#include "cli/judge.h"
#include "cli/query.h"
#include "cli/real_gpu.h"
#include "device/catalogue.h"
#include "device/registers.h"
#include "findings/json_values.h"
#include "toolkit/survey.h"

#include <sys/stat.h>
#include <unistd.h>

enum { DEVICE, BLOCK, SHARED, KERNEL, REGISTERS };

static Option options[] = {
    [DEVICE] = {"--device", "NAME",
                "a card, sm_XY, a saved file or gpu (default: each one compiled for)"},
    [BLOCK] = {"--block", "SIZE", "judge a launch of this many threads, as 256 or 16x16"},
    [SHARED] = {"--shared", "BYTES", "and with this much dynamic shared memory", "0"},
    [KERNEL] = {"--kernel", "TEXT", "only the kernels with this in their name", ""},
    [REGISTERS] = {"--registers", "N", "a thread's registers on an old card: N, or KERNEL=N,..."},
    {0},
};

typedef struct {
    Survey survey;
    const Card *card; /* for sources, and for all else if it was asked for */
    Dim3 block;
    uint32_t dynamic_shared;
} Inspection;

static const Card *card_for(const Inspection *inspection, int arch)
{
    bool is_chosen = options[DEVICE].value || !arch || arch == card_capability(inspection->card);

    return is_chosen ? inspection->card : catalogue_capability(arch);
}

static json_t *kernel_value(const ListedKernel *kernel, const Card *card, const KernelNeeds *needs)
{
    json_t *spills = kernel->tells_spills
                         ? json_pack("{si si}", "store_bytes", kernel->spill_stores, "load_bytes",
                                     kernel->spill_loads)
                         : json_null();

    return json_pack("{so so so ss si sb si si si so si si}", "kernel",
                     json_text(demangled(kernel->name).text), "symbol", json_text(kernel->name),
                     "compiled_for",
                     kernel->arch ? json_sprintf("sm_%d", kernel->arch) : json_null(), "device",
                     card->key, "registers", needs->registers, "registers_estimated",
                     needs->estimated, "shared_bytes", kernel->shared, "local_bytes", kernel->local,
                     "stack_bytes", kernel->stack, "spills", spills, "constant_bytes",
                     kernel->constant, "module_constant_bytes", kernel->common_constant);
}

/* Machine code runs on the later cards of its own generation. */
static bool is_for_other_card(int arch, const Card *card)
{
    return arch && (arch / 10 != card->major || arch > card_capability(card));
}

static bool add_kernel(const Inspection *inspection, const SurveyedKernel *kernel, json_t *kernels)
{
    const ListedKernel *listed = &kernel->listed;
    const Card *card = card_for(inspection, listed->arch);
    KernelNeeds needs = {.static_shared = listed->shared,
                         .bound = kernel->bound,
                         .required_block = kernel->required_block,
                         .local_bytes = listed->local + listed->stack,
                         .barriers = listed->barriers};

    choose_registers(card, options[REGISTERS].value, listed->name,
                     MIN(listed->registers, UINT16_MAX), is_for_other_card(listed->arch, card),
                     &needs);
    json_t *value = kernel_value(listed, card, &needs);
    json_object_set_new(value, "unlinked", json_boolean(listed->unlinked));
    json_array_append_new(kernels, value);
    return judge(card, needs, options[BLOCK].value ? &inspection->block : NULL,
                 inspection->dynamic_shared, value);
}

static bool survey_operands(Query *query, Survey *survey)
{
    Error *error = query->arena.error;

    if (!query->operands.count)
        return isatty(STDIN_FILENO) ? fail(error, "usage: heddle inspect [options] FILE...")
                                    : survey_add(survey, "-", error);
    FOR_EACH (path, query->operands)
        if (!survey_add(survey, *path, error))
            return false;
    return true;
}

static bool is_chosen(const char *symbol)
{
    return strstr(symbol, options[KERNEL].value) ||
           strstr(demangled(symbol).text, options[KERNEL].value);
}

static int answer(Query *query)
{
    const char *device = options[DEVICE].value, *counts = options[REGISTERS].value;
    Inspection inspection = {
        .card = card_or_real(device ? device : DEFAULT_DEVICE, query->arena.error)};
    Survey *survey = &inspection.survey;
    bool all_launch = true;

    if (!inspection.card || (counts && !register_counts_check(counts, query->arena.error)))
        arena_escape(&query->arena);
    inspection.block = options[BLOCK].value ? query_shape(query, &options[BLOCK]) : (Dim3){0};
    inspection.dynamic_shared = query_size(query, &options[SHARED]);
    *survey = (Survey){.compiler_options = query->compiler_options,
                       .arch = card_capability(inspection.card),
                       .only_nearest = device};
    bool surveyed = survey_operands(query, survey);
    json_t *kernels = json_array();
    FOR_EACH (kernel, survey->kernels)
        if (is_chosen(kernel->listed.name))
            all_launch &= add_kernel(&inspection, kernel, kernels);
    arena_release(&survey->listing.arena);
    json_object_update_new(query->document,
                           json_pack("{ss? sb so}", "device", device ? inspection.card->key : NULL,
                                     "launches", all_launch, "kernels", kernels));
    if (!surveyed)
        arena_escape(&query->arena);
    if (!json_array_size(kernels))
        arena_fail(&query->arena, "no kernel has `%s` in its name", options[KERNEL].value);
    return !all_launch;
}

static Phrase say_spills(const json_t *spills)
{
    if (!json_is_object(spills))
        return phrase("spills not known");
    if (!number_at(spills, "store_bytes") && !number_at(spills, "load_bytes"))
        return phrase("no spills");
    return phrase("spills %s stored and %s loaded", grouped(number_at(spills, "store_bytes")).text,
                  grouped(number_at(spills, "load_bytes")).text);
}

static void print_kernel(const json_t *kernel, FILE *out)
{
    const char *built_for = text_at(kernel, "compiled_for"), *device = text_at(kernel, "device");
    bool estimated = json_is_true(json_object_get(kernel, "registers_estimated"));

    fprintf(out, "%s on %s", text_at(kernel, "kernel"), device);
    fprintf(out, built_for[0] && strcmp(built_for, device) != 0 ? ", compiled for %s\n" : "\n",
            built_for);
    fprintf(out, "  %s%s\n", counted(number_at(kernel, "registers"), "register").text,
            estimated ? " (an estimate, from another architecture's compiler; --registers sets it)"
                      : "");
    fprintf(out, "  bytes: %s shared, %s local, %s stack, %s, %s constant",
            grouped(number_at(kernel, "shared_bytes")).text,
            grouped(number_at(kernel, "local_bytes")).text,
            grouped(number_at(kernel, "stack_bytes")).text,
            say_spills(json_object_get(kernel, "spills")).text,
            grouped(number_at(kernel, "constant_bytes")).text);
    fprintf(out, number_at(kernel, "module_constant_bytes") ? " and %s more in its module\n" : "\n",
            grouped(number_at(kernel, "module_constant_bytes")).text);
    if (json_is_true(json_object_get(kernel, "unlinked")))
        fputs("  it is not linked yet, and linking may add registers, stack and shared memory\n",
              out);
    print_judgement(kernel, out);
}

static void print(const json_t *answer, FILE *out)
{
    const json_t *kernel;
    size_t index;

    json_array_foreach (json_object_get(answer, "kernels"), index, kernel) {
        print_kernel(kernel, out);
        fputc('\n', out);
    }
    fprintf(out, "%s\n", occupancy_caution);
}

/* An earlier answer may be written over, and anything else with bytes in it is an input. */
static bool is_input(const char *word)
{
    struct stat status;
    FILE *file = stat(word, &status) == 0 && S_ISREG(status.st_mode) ? fopen(word, "re") : NULL;
    int first = file ? fgetc(file) : EOF;

    if (file)
        fclose(file);
    return first != EOF && first != '{' && !ends_with(word, ".json");
}

static void print_options(void)
{
    query_print_options(options);
    puts("  -D, -I, -maxrregcount and the like go to nvcc with a .cu file\n\n"
         "FILE is a .cu, PTX, cubin, fatbin, object, library or executable, or a build log with "
         "the\n"
         "output of ptxas -v; `-` is the standard input. The exit status is 1 if a kernel cannot "
         "launch.");
}

static int run(int count, char **arguments)
{
    return query_run((Query){options, is_input, true, answer, print}, arguments);
}

COMMAND(inspect, 50, "[options] FILE...", "Show each kernel's registers, memory and launch limits",
        print_options, run)
