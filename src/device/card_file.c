#include "device/card_file.h"

#include "base/file.h"
#include "base/text.h"
#include "device/attributes.h"
#include "device/catalogue.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { CARD_FORMAT = 1, MOST_FILE_BYTES = 1 << 20 };

typedef struct OwnCard {
    Card card;
    char name[256], source[256];
    struct OwnCard *next;
} OwnCard;

/* What no attribute tells comes from the compute capability. */
static void start_card(OwnCard *own, int major, int minor)
{
    own->card = *catalogue_capability(major * 10 + minor);
}

static const Card *keep_card(const OwnCard *draft, const char *key, Error *error)
{
    static OwnCard *_Atomic kept;
    OwnCard *own = malloc(sizeof *own);

    if (!own) {
        fail_out_of_memory(error);
        return NULL;
    }
    *own = *draft;
    if (!fields_from_attributes(&own->card, error)) {
        free(own);
        return NULL;
    }
    own->card.key = key ? key : own->name;
    own->card.name = own->name;
    own->card.source = own->source;
    own->next = atomic_exchange(&kept, own);
    return &own->card;
}

const Card *card_query(const CardQueries *queries, int device, Error *error)
{
    OwnCard own = {.source = "read from the card's driver"};
    int major, minor;
    size_t memory;

    if (queries->name(own.name, sizeof own.name, device) || queries->memory(&memory, device) ||
        queries->attribute(&major, ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        queries->attribute(&minor, ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device)) {
        fail(error, "the driver does not describe GPU %d", device);
        return NULL;
    }
    start_card(&own, major, minor);
    own.card.memory_bytes = memory;
    own.card.measured = true;
    /* An older driver lacks the newer attributes. */
    for (int attribute = 1, value; attribute < CARD_ATTRIBUTE_COUNT; attribute++)
        if (queries->attribute(&value, attribute, device) == 0)
            own.card.attributes[attribute] = value;
    return keep_card(&own, "gpu", error);
}

static bool read_attributes(Card *card, const json_t *attributes, Error *error)
{
    for (int attribute = 1; attribute < CARD_ATTRIBUTE_COUNT; attribute++) {
        const json_t *value = json_object_get(attributes, attribute_names[attribute]);
        if (!value)
            continue;
        card->attributes[attribute] = (int)json_integer_value(value);
        if (!json_is_integer(value) || card->attributes[attribute] != json_integer_value(value))
            return fail(error, "%s is not a 32-bit integer", attribute_names[attribute]);
    }
    return true;
}

static const Card *read_card(json_t *document, Error *error)
{
    const json_t *cards = json_object_get(document, "cards");
    json_t *value = json_array_size(cards) == 1 ? json_array_get(cards, 0) : document;
    const char *name, *source = "a file";
    json_int_t memory;
    int format = 0, measured = 0, major, minor;
    json_error_t problem;
    OwnCard own;

    if (json_unpack(value, "{si}", "card_format", &format) || format != CARD_FORMAT) {
        fail(error, format ? "its format is of another version of Heddle"
                           : "`heddle devices --save FILE` writes one, and did not write this");
        return NULL;
    }
    if (json_unpack_ex(value, &problem, 0, "{ss sI s?s s?b s{si si}}", "name", &name,
                       "memory_bytes", &memory, "source", &source, "measured", &measured,
                       "attributes", "COMPUTE_CAPABILITY_MAJOR", &major, "COMPUTE_CAPABILITY_MINOR",
                       &minor)) {
        fail(error, "%s", problem.text);
        return NULL;
    }
    start_card(&own, MIN(MAX(major, 0), 99), minor % 10);
    snprintf(own.name, sizeof own.name, "%s", name);
    snprintf(own.source, sizeof own.source, "%s", source);
    own.card.memory_bytes = memory;
    own.card.measured = measured;
    bool sound = (memory > 0 || fail(error, "memory_bytes must be above zero")) &&
                 read_attributes(&own.card, json_object_get(value, "attributes"), error);
    return sound ? keep_card(&own, NULL, error) : NULL;
}

const Card *card_load(const char *path, Error *error)
{
    struct stat status;
    json_error_t problem;
    Error cause;
    Blob text;

    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > MOST_FILE_BYTES)) {
        fail(error, "%s is not a saved card: that is a file of at most 1 MiB", path);
        return NULL;
    }
    if (!file_read(path, &text, error))
        return NULL;
    size_t skipped = past_byte_order_mark(text.bytes) - text.bytes;
    json_t *document = json_loadb(text.bytes + skipped, text.size - skipped, 0, &problem);
    const Card *card = document ? read_card(document, &cause) : NULL;
    if (!document)
        fail(&cause, "line %d: %s", problem.line, problem.text);
    if (!card)
        fail(error, "%s is not a saved card: %s", path, cause.message);
    json_decref(document);
    free(text.bytes);
    return card;
}

json_t *card_value(const Card *card)
{
    json_t *attributes = json_object();

    for (int attribute = 1; attribute < CARD_ATTRIBUTE_COUNT; attribute++)
        json_object_set_new(attributes, attribute_names[attribute],
                            json_integer(card->attributes[attribute]));
    return json_pack("{si ss ss so ss sI ss sb si si sf sf sf sf sf so}", "card_format",
                     CARD_FORMAT, "key", card->key, "name", card->name, "compute_capability",
                     json_sprintf("%d.%d", card->major, card->minor), "architecture",
                     card->architecture, "memory_bytes", (json_int_t)card->memory_bytes, "source",
                     card->source, "measured", card->measured, "registers_per_thread",
                     card->registers_per_thread, "local_per_thread", card->local_per_thread,
                     "memory_bytes_per_second", card_memory_rate(card), "float_flops",
                     card_flop_rate(card, false), "double_flops", card_flop_rate(card, true),
                     "host_link_bytes_per_second", card_host_link_rate(card), "cycles_per_second",
                     card_cycle_rate(card), "attributes", attributes);
}
