/* The top level of a unit: variables and the heads of functions, linked by name. */
#include "ptx/parser.h"
#include "ptx/words.h"

enum { MAX_ALIGN = 4096, MAX_FILES = 1 << 20, MAX_PARAMETER_BYTES = 32764 };
static const uint64_t MAX_VARIABLE_BYTES = UINT64_C(1) << 40;

typedef struct {
    bool visible, external, weak;
} Linkage;

/* attribute: `(` .managed `)` */
static bool parse_attribute(Lexer *lexer)
{
    lex_expect(lexer, "(");
    lex_expect(lexer, ".managed");
    lex_expect(lexer, ")");
    return true;
}

static uint32_t parse_alignment(Lexer *lexer)
{
    uint64_t align = lex_integer(lexer);

    if (align == 0 || align > MAX_ALIGN || (align & (align - 1)))
        lexer_fail(lexer, "an alignment must be a power of two up to %d", MAX_ALIGN);
    return (uint32_t)align;
}

static PtxSpace space_named(Slice word)
{
    return slice_is(word, "global")   ? SPACE_GLOBAL
           : slice_is(word, "const")  ? SPACE_CONST
           : slice_is(word, "shared") ? SPACE_SHARED
           : slice_is(word, "local")  ? SPACE_LOCAL
           : slice_is(word, "param")  ? SPACE_PARAM
                                      : SPACE_GENERIC;
}

/* pointee: [space] [.align n], which promises something about a parameter's target. */
static void skip_pointee(Lexer *lexer)
{
    while (lex_is_directive(lexer))
        if (slice_is(lex_directive(lexer), "align"))
            parse_alignment(lexer);
}

/* specifiers: (space | .reg | .align n | .attribute(...) | .v2 | .v4 | type | .ptr pointee)+ */
Specifiers parse_specifiers(Lexer *lexer)
{
    Specifiers result = {.width = 1};

    while (lex_is_directive(lexer)) {
        Slice word = lex_directive(lexer);
        if (space_named(word))
            result.space = space_named(word);
        else if (ptx_type_named(word))
            result.type = ptx_type_named(word);
        else if (slice_is(word, "reg"))
            result.is_register = true;
        else if (slice_is(word, "align"))
            result.align = parse_alignment(lexer);
        else if (slice_is(word, "attribute"))
            result.managed = parse_attribute(lexer);
        else if (slice_is(word, "v2") || slice_is(word, "v4"))
            result.width = word.start[1] - '0';
        else if (slice_is(word, "ptr"))
            skip_pointee(lexer);
        else
            lexer_fail(lexer, "the directive `.%.*s` is not supported", SLICE_ARGS(word));
    }
    if (!result.type || result.is_register == (result.space != SPACE_GENERIC))
        lexer_fail(lexer, "a declaration needs one state space and a type");
    if (result.type == TYPE_PRED && !result.is_register)
        lexer_fail(lexer, "only a register can hold a predicate");
    if (result.type != TYPE_PRED && type_bytes(result.type) == 0)
        lexer_fail(lexer, "a type narrower than a byte cannot be declared");
    return result;
}

/* declarator: name (`[` [n] `]`)* */
PtxSymbol *parse_declarator(Lexer *lexer, const Specifiers *specifiers)
{
    Slice name = lex_name(lexer);
    PtxSymbol *symbol = NEW(lexer->arena, PtxSymbol);
    uint32_t element_bytes = type_bytes(specifiers->type) * specifiers->width;

    *symbol = (PtxSymbol){.name = arena_string(lexer->arena, name.start, name.length),
                          .space = specifiers->space,
                          .type = specifiers->type,
                          .size = element_bytes,
                          .align = MAX(specifiers->align, element_bytes),
                          .defined = true,
                          .managed = specifiers->managed};
    while (lex_accept(lexer, "[")) {
        uint64_t extent = lex_is(lexer, "]") ? 0 : lex_integer(lexer);
        if (__builtin_mul_overflow(symbol->size, extent, &symbol->size) ||
            symbol->size > MAX_VARIABLE_BYTES)
            lexer_fail(lexer, "`%s` is larger than any card's memory", symbol->name);
        lex_expect(lexer, "]");
    }
    return symbol;
}

void enlist_symbol(PtxModule *module, PtxSymbol *symbol)
{
    symbol->index = (uint32_t)module->symbols.count;
    PUSH(&module->arena, module->symbols, symbol);
}

static void declare(Lexer *lexer, PtxSymbol *symbol, Linkage linkage)
{
    Slice name = slice_of(symbol->name);
    const PtxSymbol *earlier = map_get(&lexer->unit->symbols, name);
    const PtxSymbol *linked = map_get(&lexer->module->visible, name);

    symbol->weak = linkage.weak;
    enlist_symbol(lexer->module, symbol);
    if (!earlier || !earlier->defined)
        map_put(lexer->arena, &lexer->unit->symbols, name, symbol);
    if (symbol->defined && (linkage.visible || linkage.weak) &&
        (!linked || (linked->weak && !symbol->weak)))
        map_put(lexer->arena, &lexer->module->visible, name, symbol);
}

PtxSymbol *linked_symbol(const Lexer *lexer, Slice name)
{
    PtxSymbol *own = map_get(&lexer->unit->symbols, name);

    if (!own || (own->defined && !own->weak))
        return own;
    PtxSymbol *linked = map_get(&lexer->module->visible, name);
    return linked ? linked : own;
}

/* An array declared with empty brackets has as many elements as its initialiser. */
static uint64_t count_initializers(Lexer lexer)
{
    uint64_t count = 1;

    while (lexer.token.kind != TOKEN_END && !lex_is(&lexer, ";"))
        count += slice_is(lex_next(&lexer).text, ",");
    return count;
}

/* variable: specifiers declarator (`,` declarator)* [`=` initializer] `;` */
static void parse_variable(Lexer *lexer, Linkage linkage)
{
    Specifiers specifiers = parse_specifiers(lexer);
    PtxSymbol *symbol;

    if (specifiers.is_register || specifiers.space == SPACE_LOCAL ||
        specifiers.space == SPACE_PARAM)
        lexer_fail(lexer, "registers, locals and parameters belong inside a function");
    do {
        symbol = parse_declarator(lexer, &specifiers);
        symbol->defined = !linkage.external;
        declare(lexer, symbol, linkage);
    } while (lex_accept(lexer, ","));
    if (!lex_accept(lexer, "=")) {
        lex_expect(lexer, ";");
        return;
    }
    symbol->initializer = lexer_bookmark(lexer);
    if (symbol->size == 0)
        symbol->size = count_initializers(*lexer) * type_bytes(symbol->type);
    lex_skip_statement(lexer);
}

/* parameters: `(` [specifiers declarator (`,` specifiers declarator)*] `)` */
static void parse_parameters(Lexer *lexer, PtxFunction *function, PtxSymbols *list)
{
    if (!lex_accept(lexer, "(") || lex_accept(lexer, ")"))
        return;
    do {
        Specifiers specifiers = parse_specifiers(lexer);
        if (specifiers.space != SPACE_PARAM)
            lexer_fail(lexer, "parameters outside the `.param` space are not supported");
        PtxSymbol *parameter = parse_declarator(lexer, &specifiers);
        parameter->passed = true;
        if (function->is_kernel) {
            parameter->offset = ROUND_UP(function->parameter_bytes, parameter->align);
            if (parameter->offset + parameter->size > MAX_PARAMETER_BYTES)
                lexer_fail(lexer, "a kernel's parameters may take %d bytes", MAX_PARAMETER_BYTES);
            function->parameter_bytes = parameter->offset + (uint32_t)parameter->size;
        } else {
            parameter->space = SPACE_LOCAL;
        }
        PUSH(lexer->arena, *list, parameter);
    } while (lex_accept(lexer, ","));
    lex_expect(lexer, ")");
}

/* tuning: (directive [n (`,` n)*] | .pragma strings `;`)* */
static void parse_tuning(Lexer *lexer, PtxFunction *function)
{
    while (lex_is_directive(lexer)) {
        Slice word = lex_directive(lexer);
        uint32_t values[3] = {1, 1, 1};
        for (int i = 0; i < 3 && lexer->token.kind == TOKEN_INTEGER; i++) {
            values[i] = (uint32_t)lex_integer(lexer);
            lex_accept(lexer, ",");
        }
        if (slice_is(word, "maxntid"))
            function->max_threads = values[0] * values[1] * values[2];
        else if (slice_is(word, "reqntid"))
            memcpy(function->required_block, values, sizeof values);
        else if (slice_is(word, "reqnctapercluster"))
            memcpy(function->required_cluster, values, sizeof values);
        else if (slice_is(word, "maxclusterrank"))
            function->max_cluster_blocks = values[0];
        else if (slice_is(word, "explicitcluster"))
            function->needs_cluster_launch = true;
        else if (slice_is(word, "blocksareclusters"))
            function->grid_counts_clusters = true;
        else if (slice_is(word, "pragma"))
            lex_skip_statement(lexer);
    }
}

/* function: (.entry | .func [parameters]) name [parameters] tuning (`;` | `{` ... `}`) */
static void parse_function(Lexer *lexer, Linkage linkage)
{
    PtxFunction *function = NEW(lexer->arena, PtxFunction);
    PtxSymbol *symbol = NEW(lexer->arena, PtxSymbol);

    function->symbol = symbol;
    function->is_kernel = slice_is(lex_directive(lexer), "entry");
    if (!function->is_kernel)
        parse_parameters(lexer, function, &function->results);
    Slice name = lex_name(lexer);
    symbol->name = arena_string(lexer->arena, name.start, name.length);
    symbol->space = SPACE_CODE;
    symbol->function = function;
    parse_parameters(lexer, function, &function->parameters);
    parse_tuning(lexer, function);
    if (!lex_accept(lexer, ";")) {
        symbol->defined = true;
        function->body = lexer_bookmark(lexer);
        lex_skip_braces(lexer);
    }
    declare(lexer, symbol, linkage);
}

/* A file's name has C's escapes, with octal ones for bytes outside ASCII. */
static const char *unquote(Arena *arena, Slice quoted)
{
    char *text = arena_allocate(arena, quoted.length, 1), *out = text;
    const char *end = quoted.start + quoted.length - 1;

    for (const char *at = quoted.start + 1; at < end; out++) {
        bool escaped = *at == '\\';
        at += escaped;
        size_t digits = escaped ? MIN(strspn(at, "01234567"), 3) : 0;
        if (digits == 0)
            *out = *at++;
        for (; digits > 0; digits--)
            *out = (char)(*out * 8 + *at++ - '0');
    }
    return text;
}

/* file: .file n string [`,` time `,` size] */
static void parse_file(Lexer *lexer)
{
    uint64_t number = lex_integer(lexer);
    Strings *files = &lexer->unit->files;

    if (number >= MAX_FILES || lexer->token.kind != TOKEN_STRING)
        lexer_fail(lexer, "`.file` needs a number below %d and a name", MAX_FILES);
    while (files->count <= number)
        PUSH(lexer->arena, *files, NULL);
    files->items[number] = unquote(lexer->arena, lex_next(lexer).text);
    while (lex_accept(lexer, ","))
        lex_integer(lexer);
}

/* alias: .alias name `,` name `;` */
static void parse_alias(Lexer *lexer)
{
    PtxSymbol *alias = linked_symbol(lexer, lex_name(lexer));
    lex_expect(lexer, ",");
    PtxSymbol *original = linked_symbol(lexer, lex_name(lexer));

    if (!alias || !original || !alias->function || !original->function)
        lexer_fail(lexer, "`.alias` needs two declared functions");
    alias->function = original->function;
    alias->defined = original->defined;
    map_put(lexer->arena, &lexer->module->visible, slice_of(alias->name), original);
    lex_expect(lexer, ";");
}

/* definition: (.visible | .extern | .weak | .common)* (function | variable) */
static void parse_definition(Lexer *lexer)
{
    Linkage linkage = {0};

    for (;;) {
        if (lex_accept(lexer, ".visible"))
            linkage.visible = true;
        else if (lex_accept(lexer, ".extern"))
            linkage.external = true;
        else if (lex_accept(lexer, ".weak") || lex_accept(lexer, ".common"))
            linkage.weak = true;
        else
            break;
    }
    if (lex_is(lexer, ".entry") || lex_is(lexer, ".func"))
        parse_function(lexer, linkage);
    else
        parse_variable(lexer, linkage);
}

typedef struct {
    PtxModule *module;
    const char *text;
} Source;

/* unit: .version n (.target names | .address_size n | file | section | alias | definition)* */
static void parse_unit(void *argument)
{
    const Source *source = argument;
    PtxUnit *unit = NEW(&source->module->arena, PtxUnit);
    Lexer lexer = lexer_at(source->module, (PtxBookmark){unit, source->text, 1});

    unit->text = source->text;
    PUSH(lexer.arena, source->module->units, unit);
    lex_expect(&lexer, ".version");
    lex_next(&lexer);
    while (lexer.token.kind != TOKEN_END) {
        if (lex_accept(&lexer, ".target")) {
            do
                unit->debug |= slice_is(lex_name(&lexer), "debug");
            while (lex_accept(&lexer, ","));
        } else if (lex_accept(&lexer, ".address_size")) {
            if (lex_integer(&lexer) != 64)
                lexer_fail(&lexer, "only 64-bit addresses are supported");
        } else if (lex_accept(&lexer, ".file")) {
            parse_file(&lexer);
        } else if (lex_accept(&lexer, ".section")) {
            lex_next(&lexer);
            lex_skip_braces(&lexer);
        } else if (lex_accept(&lexer, ".alias")) {
            parse_alias(&lexer);
        } else if (lex_accept(&lexer, ".pragma")) {
            lex_skip_statement(&lexer);
        } else {
            parse_definition(&lexer);
        }
    }
}

bool ptx_add_unit(PtxModule *module, const char *text, Error *error)
{
    return arena_try(&module->arena, error, parse_unit, &(Source){module, text});
}

void ptx_release(PtxModule *module)
{
    arena_release(&module->arena);
    *module = (PtxModule){0};
}

PtxSymbol *ptx_find(const PtxModule *module, const char *name)
{
    PtxSymbol *symbol = map_get(&module->visible, slice_of(name));

    FOR_EACH (unit, module->units)
        if (!symbol || !symbol->defined)
            symbol = map_get(&(*unit)->symbols, slice_of(name));
    return symbol && symbol->defined ? symbol : NULL;
}
