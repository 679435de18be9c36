#include "ptx/words.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>

typedef enum {
    WORD_OP,
    WORD_UNALIGNED_OP,
    WORD_TYPE,
    WORD_MODIFIER,
    WORD_SPACE,
    WORD_ORDER,
    WORD_SCOPE,
    WORD_PROXY,
    WORD_HINT,
    WORD_SPECIAL
} WordKind;

typedef struct {
    const char *spelling;
    WordKind kind;
    int value;
} Word;

static Word opcodes[] = {
#define OP(name, spelling, ...) {spelling, WORD_OP, OP_##name},
#include "ptx/ops.def"
#undef OP
    /* `bar` is short for `barrier.aligned`. */
    {"barrier", WORD_UNALIGNED_OP, OP_bar},
    {"barrier.red", WORD_UNALIGNED_OP, OP_bar_red},
    {"barrier.cta.red", WORD_UNALIGNED_OP, OP_bar_red},
    {"bar.cta.red", WORD_OP, OP_bar_red},
    {"membar.proxy", WORD_OP, OP_fence_proxy},
    {"createpolicy.cvt", WORD_OP, OP_createpolicy},
};

static Word others[] = {
#define TYPE(name, spelling, bits) {spelling, WORD_TYPE, TYPE_##name},
#define MODIFIER(name, spelling) {spelling, WORD_MODIFIER, MOD_##name},
#define SPACE(name, spelling) {spelling, WORD_SPACE, SPACE_##name},
#define ORDER(name, spelling) {spelling, WORD_ORDER, ORDER_##name},
#define SCOPE(name, spelling) {spelling, WORD_SCOPE, SCOPE_##name},
#define PROXY(name, spelling) {spelling, WORD_PROXY, PROXY_##name},
#define HINT(spelling) {spelling, WORD_HINT, 0},
#define SPECIAL(name, spelling) {spelling, WORD_SPECIAL, SPECIAL_##name},
#include "ptx/modifiers.def"
#include "ptx/specials.def"
#include "ptx/types.def"
    {"%aggr_smem_size", WORD_SPECIAL, SPECIAL_TOTAL_SMEM_SIZE},
};

static int compare_words(const void *a, const void *b)
{
    return strcmp(((const Word *)a)->spelling, ((const Word *)b)->spelling);
}

static void sort_words(void)
{
    qsort(opcodes, COUNT_OF(opcodes), sizeof(Word), compare_words);
    qsort(others, COUNT_OF(others), sizeof(Word), compare_words);
}

static int compare_with_word(const void *key, const void *word)
{
    const Slice *text = key;
    const char *spelling = ((const Word *)word)->spelling;
    int order = strncmp(text->start, spelling, text->length);

    return order ? order : -(spelling[text->length] != '\0');
}

static const Word *find(const Word *words, size_t count, Slice text)
{
    static pthread_once_t sorted = PTHREAD_ONCE_INIT;

    pthread_once(&sorted, sort_words);
    return bsearch(&text, words, count, sizeof(Word), compare_with_word);
}

PtxType ptx_type_named(Slice word)
{
    const Word *found = find(others, COUNT_OF(others), word);
    return found && found->kind == WORD_TYPE ? (PtxType)found->value : TYPE_NONE;
}

bool ptx_special_named(Slice word, PtxSpecial *special)
{
    const Word *found = find(others, COUNT_OF(others), word);

    if (!found || found->kind != WORD_SPECIAL)
        return false;
    *special = (PtxSpecial)found->value;
    return true;
}

/* An opcode may itself hold dots, as `bar.red` does, so the longest one wins. */
static const Word *find_opcode(Slice mnemonic)
{
    for (;;) {
        const Word *found = find(opcodes, COUNT_OF(opcodes), mnemonic);
        const char *dot = memrchr(mnemonic.start, '.', mnemonic.length);
        if (found || !dot)
            return found;
        mnemonic.length = dot - mnemonic.start;
    }
}

static bool read_size(Slice *word, char letter, uint16_t *size)
{
    enum { MOST_DIGITS = 4 };
    size_t length = 1;

    if (!word->length || word->start[0] != letter)
        return false;
    for (*size = 0; length < word->length && length <= MOST_DIGITS &&
                    isdigit((unsigned char)word->start[length]);
         length++)
        *size = 10 * *size + (word->start[length] - '0');
    *word = (Slice){word->start + length, word->length - length};
    return *size;
}

/* shape: `m` size `n` size [`k` size] */
static bool read_shape(Slice word, PtxInsn *in)
{
    MatrixShape *shape = &in->qualifiers.shape;

    if (insn_has(in, MOD_SHAPE) || !read_size(&word, 'm', &shape->m) ||
        !read_size(&word, 'n', &shape->n) || (word.length && !read_size(&word, 'k', &shape->k)))
        return false;
    modifiers_add(&in->modifiers, MOD_SHAPE);
    return !word.length;
}

static bool add_type(PtxInsn *in, PtxType type)
{
    unsigned count = 0;

    while (count < PTX_MAX_TYPES && in->types[count] != TYPE_NONE)
        count++;
    if (count < PTX_MAX_TYPES)
        in->types[count] = type;
    return count < PTX_MAX_TYPES;
}

static bool add_space(PtxInsn *in, PtxSpace space)
{
    if (insn_has(in, MOD_SECOND_SPACE))
        return false;
    if (!insn_has(in, MOD_SPACE)) {
        insn_set_space(in, space);
        return true;
    }
    in->qualifiers.source_space = space;
    modifiers_add(&in->modifiers, MOD_SECOND_SPACE);
    return true;
}

static bool read_word(Slice text, PtxInsn *in)
{
    const Word *word = find(others, COUNT_OF(others), text);

    if (!word)
        return read_shape(text, in);
    switch (word->kind) {
    case WORD_TYPE:
        return add_type(in, (PtxType)word->value);
    case WORD_SPACE:
        in->qualifiers.spans_cluster |= slice_is(text, "shared::cluster");
        return add_space(in, (PtxSpace)word->value);
    case WORD_ORDER:
        in->qualifiers.order = (PtxOrder)word->value;
        modifiers_add(&in->modifiers, MOD_ORDERING);
        return true;
    case WORD_SCOPE:
        in->qualifiers.scope = (PtxScope)word->value;
        modifiers_add(&in->modifiers, MOD_ORDERING);
        return true;
    case WORD_PROXY:
        in->qualifiers.proxy = (PtxProxy)word->value;
        modifiers_add(&in->modifiers, MOD_PROXY);
        return true;
    case WORD_MODIFIER:
        modifiers_add(&in->modifiers, (PtxModifier)word->value);
        return true;
    default:
        return word->kind == WORD_HINT;
    }
}

bool ptx_read_mnemonic(Slice mnemonic, PtxInsn *in)
{
    const Word *opcode = find_opcode(mnemonic);
    const char *end = mnemonic.start + mnemonic.length;

    if (!opcode)
        return false;
    in->op = (PtxOp)opcode->value;
    const PtxCategoryInfo *implied = &ptx_categories[insn_category(in)];
    in->qualifiers =
        (PtxQualifiers){.order = implied->order, .scope = implied->scope, .proxy = implied->proxy};
    for (const char *dot = mnemonic.start + strlen(opcode->spelling), *next; dot < end;
         dot = next) {
        next = memchr(dot + 1, '.', end - dot - 1);
        next = next ? next : end;
        if (!read_word((Slice){dot + 1, next - dot - 1}, in))
            return false;
    }
    in->qualifiers.is_aligned =
        insn_has(in, MOD_ALIGNED) ||
        (insn_category(in) == CATEGORY_BARRIER && opcode->kind != WORD_UNALIGNED_OP);
    return type_is_among(in->types[0], ptx_ops[in->op].types);
}
