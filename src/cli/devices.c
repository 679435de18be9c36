/* heddle devices. */
#include "base/settings.h"
#include "cli/command.h"
#include "cli/properties.h"
#include "cli/query.h"
#include "cli/real_gpu.h"
#include "device/card_file.h"
#include "device/catalogue.h"
#include "findings/json_values.h"
#include "report/report.h"
#include "report/table.h"

enum { LIST, CHANGES, SAVE };

static Option options[] = {
    [LIST] = {"--list", NULL, "name every card in the catalogue"},
    [CHANGES] = {"--changes", NULL, "say what changed with each compute capability"},
    [SAVE] = {"--save", "FILE", "save the first card, for --device FILE"},
    {0},
};

static json_t *described(const Card *card)
{
    json_t *value = card_value(card), *properties = json_object();

    for (Property property = 0; property < PROPERTY_COUNT; property++)
        json_object_set_new(properties, property_names[property],
                            json_string(property_of(card, property).text));
    json_object_set_new(value, "properties", properties);
    return value;
}

static json_t *changes_since(const Card *before, const Card *card)
{
    json_t *changes = json_object();

    for (Property property = FIRST_LIMIT; property < PROPERTY_COUNT; property++) {
        Phrase now = property_of(card, property),
               was = before ? property_of(before, property) : phrase("%s", "");
        if (strcmp(now.text, was.text) != 0)
            json_object_set_new(
                changes, property_names[property],
                json_pack("{ss* ss}", "from", before ? was.text : NULL, "to", now.text));
    }
    return changes;
}

static json_t *list_changes(void)
{
    Cards all = catalogue_capabilities();
    json_t *list = json_array();

    for (const Card *card = all.items; card < all.items + all.count; card++)
        json_array_append_new(
            list, json_pack("{ss so ss ss ss so}", "key", card->key, "compute_capability",
                            json_sprintf("%d.%d", card->major, card->minor), "architecture",
                            card->architecture, "source", card->source, "features", card->news,
                            "changes", changes_since(card > all.items ? card - 1 : NULL, card)));
    return list;
}

static void add_card(Query *query, const Card *card)
{
    if (!card)
        arena_escape(&query->arena);
    json_array_append_new(json_object_get(query->document, "cards"), described(card));
}

static void add_own_cards(Query *query)
{
    const RealDriver *driver = real_driver();
    bool is_virtual = driver->problem || driver->is_virtual;

    json_object_set_new(query->document, "virtual", json_boolean(is_virtual));
    if (is_virtual)
        add_card(query, card_named(DEFAULT_DEVICE));
    for (int device = 0; !is_virtual && device < driver->device_count; device++)
        add_card(query, real_card(device, query->arena.error));
}

static void save_first(Query *query)
{
    json_t *card = json_copy(json_array_get(json_object_get(query->document, "cards"), 0));

    json_object_del(card, "properties");
    bool saved = report_write_json(card, options[SAVE].value, query->arena.error);
    json_decref(card);
    if (!saved)
        arena_escape(&query->arena);
}

static int answer(Query *query)
{
    Cards all = catalogue_cards();

    if ((options[LIST].value || options[CHANGES].value) &&
        (query->operands.count || options[SAVE].value))
        arena_fail(&query->arena,
                   "--list and --changes cover the whole catalogue, and take no card");
    if (options[CHANGES].value) {
        json_object_set_new(query->document, "capabilities", list_changes());
        return 0;
    }
    json_object_set_new(query->document, "cards", json_array());
    for (size_t i = 0; options[LIST].value && i < all.count; i++)
        add_card(query, &all.items[i]);
    FOR_EACH (name, query->operands)
        add_card(query, card_or_real(*name, query->arena.error));
    if (!options[LIST].value && !query->operands.count)
        add_own_cards(query);
    if (options[SAVE].value)
        save_first(query);
    return 0;
}

static void print_changes(const json_t *capabilities, FILE *out)
{
    json_t *capability, *change;
    const char *name;
    size_t index;

    json_array_foreach (capabilities, index, capability) {
        json_t *table = json_array();
        fprintf(out, "%s%s %s%s%s\n", index ? "\n" : "", text_at(capability, "compute_capability"),
                text_at(capability, "architecture"), text_at(capability, "features")[0] ? ": " : "",
                text_at(capability, "features"));
        json_object_foreach (json_object_get(capability, "changes"), name, change) {
            table_start_row(table);
            table_add(table, "%s", name);
            table_add(table, "%s%s%s", text_at(change, "from"), index ? " -> " : "",
                      text_at(change, "to"));
        }
        table_print(table, "  ", "l", out);
    }
}

static const char *property_at(const json_t *card, Property property)
{
    return text_at(json_object_get(card, "properties"), property_names[property]);
}

static void print_list(const json_t *cards, FILE *out)
{
    const Property shown[] = {PROPERTY_CAPABILITY, PROPERTY_MULTIPROCESSORS, PROPERTY_MEMORY,
                              PROPERTY_BANDWIDTH, PROPERTY_MEASURED};
    json_t *table = table_with_heading("--device|card|capability|SMs|memory|bandwidth|measured"),
           *card;
    size_t index;

    json_array_foreach (cards, index, card) {
        table_start_row(table);
        table_add(table, "%s", text_at(card, "key"));
        table_add(table, "%s", text_at(card, "name"));
        for (size_t i = 0; i < COUNT_OF(shown); i++)
            table_add(table, "%s", property_at(card, shown[i]));
    }
    table_print(table, "", "lllrrrl", out);
    fputs(
        "\nEach compute capability is a device too, from sm_10 to sm_121; --changes lists them.\n",
        out);
}

static void print_side_by_side(const json_t *cards, FILE *out)
{
    json_t *table = table_with_heading(" "), *card;
    size_t index;

    json_array_foreach (cards, index, card)
        table_add(table, "%s", text_at(card, "name"));
    for (Property property = 0; property < PROPERTY_COUNT; property++) {
        table_start_row(table);
        table_add(table, "%s", property_names[property]);
        json_array_foreach (cards, index, card)
            table_add(table, "%s", property_at(card, property));
    }
    table_print(table, "", "l", out);
    fputc('\n', out);
    json_array_foreach (cards, index, card)
        fprintf(out, "Source for %s: %s.\n", text_at(card, "name"), text_at(card, "source"));
}

static void print(const json_t *answer, FILE *out)
{
    if (json_is_true(json_object_get(answer, "virtual")))
        fputs("No real GPU is in reach (`heddle doctor` says why). This is the virtual one:\n\n",
              out);
    if (options[CHANGES].value)
        print_changes(json_object_get(answer, "capabilities"), out);
    else
        (options[LIST].value ? print_list : print_side_by_side)(json_object_get(answer, "cards"),
                                                                out);
}

static bool is_card(const char *word)
{
    return names_real_card(word) ||
           (!strchr(word, '/') && !ends_with(word, ".json") && catalogue_find(word));
}

static void print_options(void)
{
    query_print_options(options);
}

static int run(int count, char **arguments)
{
    return query_run((Query){options, is_card, false, answer, print}, arguments);
}

COMMAND(devices, 54, "[options] [NAME...]",
        "Describe this machine's cards, or set others side by side", print_options, run)
