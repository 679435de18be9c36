/* A function's body: scopes, declarations, labels and source lines. */
#include "ptx/parser.h"

const Binding *find_binding(const Scope *scope, Slice name)
{
    for (; scope; scope = scope->outer) {
        const Binding *binding = map_get(&scope->names, name);
        if (binding)
            return binding;
    }
    return NULL;
}

static void bind(Body *body, Slice name, Binding binding)
{
    Arena *arena = body->lexer.arena;
    map_put(arena, &body->scope->names, name, arena_copy(arena, &binding, sizeof binding));
}

static void bind_symbol(Body *body, PtxSymbol *symbol)
{
    bind(body, slice_of(symbol->name), (Binding){.kind = BOUND_SYMBOL, .symbol = symbol});
}

/* register: name [`<` n `>`]. A 128-bit register is a vector of two 64-bit ones. */
static void parse_register(Body *body, const Specifiers *specifiers)
{
    Lexer *lexer = &body->lexer;
    PtxFunction *function = body->function;
    bool paired = specifiers->type == TYPE_B128;
    Slice name = lex_name(lexer);
    Binding binding = {.kind = BOUND_REGISTER,
                       .type = paired ? TYPE_B64 : specifiers->type,
                       .index = (uint32_t)function->registers.count,
                       .count = paired ? 2 : specifiers->width};
    uint64_t total = binding.count;

    if (lex_accept(lexer, "<")) {
        uint64_t numbered = lex_integer(lexer);
        lex_expect(lexer, ">");
        total *= MIN(numbered, PTX_MAX_REGISTERS + 1);
        binding = (Binding){BOUND_RANGE, specifiers->type, binding.index, numbered, NULL, {0}};
        /* With its `<`, the name cannot collide with a plain register's. */
        name = slice_of(arena_format(lexer->arena, "%.*s<", SLICE_ARGS(name)));
    }
    if (function->registers.count + total > PTX_MAX_REGISTERS)
        lexer_fail(lexer, "a function may declare %d registers", PTX_MAX_REGISTERS);
    for (uint64_t i = 0; i < total; i++)
        PUSH(lexer->arena, function->registers, paired ? TYPE_B64 : specifiers->type);
    bind(body, name, binding);
}

static void declare_variable(Body *body, PtxSymbol *symbol)
{
    symbol->passed = symbol->space == SPACE_PARAM;
    if (symbol->passed || symbol->space == SPACE_LOCAL) {
        symbol->space = SPACE_LOCAL;
        PUSH(body->lexer.arena, body->function->locals, symbol);
    } else {
        enlist_symbol(body->lexer.module, symbol);
    }
    bind_symbol(body, symbol);
}

/* numbered: `<` n `>`, which declares the name with each of the endings 0 to n - 1. */
static void parse_numbered_variables(Body *body, const PtxSymbol *model)
{
    enum { MOST = 4096 };
    Lexer *lexer = &body->lexer;
    uint64_t count = lex_integer(lexer);

    if (count > MOST)
        lexer_fail(lexer, "one name may declare %d variables", MOST);
    lex_expect(lexer, ">");
    for (unsigned i = 0; i < count; i++) {
        PtxSymbol *symbol = arena_copy(lexer->arena, model, sizeof *model);
        symbol->name = arena_format(lexer->arena, "%s%u", model->name, i);
        declare_variable(body, symbol);
    }
}

/* variable: declarator [numbered | `=` initializer] */
static void parse_memory_variable(Body *body, const Specifiers *specifiers)
{
    Lexer *lexer = &body->lexer;
    PtxSymbol *symbol = parse_declarator(lexer, specifiers);

    if (lex_accept(lexer, "<")) {
        parse_numbered_variables(body, symbol);
        return;
    }
    declare_variable(body, symbol);
    if (lex_accept(lexer, "=")) {
        symbol->initializer = lexer_bookmark(lexer);
        while (lexer->token.kind != TOKEN_END && !lex_is(lexer, ";"))
            lex_next(lexer);
    }
}

/* declaration: specifiers (register | declarator) (`,` ...)* `;` */
static void parse_declaration(Body *body)
{
    Specifiers specifiers = parse_specifiers(&body->lexer);

    do {
        if (specifiers.is_register)
            parse_register(body, &specifiers);
        else
            parse_memory_variable(body, &specifiers);
    } while (lex_accept(&body->lexer, ","));
    lex_expect(&body->lexer, ";");
}

/* position: file line column */
static SourceLine parse_position(Lexer *lexer)
{
    const Strings *files = &lexer->unit->files;
    uint64_t file = lex_integer(lexer);
    SourceLine position = {.file = file < files->count ? files->items[file] : NULL};

    position.line = (int)lex_integer(lexer);
    position.column = (int)lex_integer(lexer);
    return position;
}

static Slice position_key(const SourceLine *location)
{
    return (Slice){(const char *)location, offsetof(SourceLine, inlined_at)};
}

/* loc: .loc position [`,` function_name label [displacement] `,` inlined_at position]
 * The caller's position is that of an earlier `.loc`, which may itself have been inlined. */
static void parse_loc(Body *body)
{
    Lexer *lexer = &body->lexer;
    SourceLine *location = NEW(lexer->arena, SourceLine);
    /* LLVM numbers the lines of inline assembly as if the source had them too. */
    bool is_made_up = lexer->is_in_inline_asm;

    lex_next(lexer);
    *location = parse_position(lexer);
    if (lex_accept(lexer, ",")) {
        lex_expect(lexer, "function_name");
        lex_next(lexer);
        parse_displacement(lexer);
        lex_expect(lexer, ",");
        lex_expect(lexer, "inlined_at");
        SourceLine caller = parse_position(lexer);
        location->inlined_at = map_get(&body->locations, position_key(&caller));
        if (!location->inlined_at && caller.file)
            location->inlined_at = arena_copy(lexer->arena, &caller, sizeof caller);
    }
    if (!location->file || is_made_up)
        return;
    map_put(lexer->arena, &body->locations, position_key(location), location);
    /* Line 0 marks code that belongs to no one line; the line before is the best guess. */
    body->merged = location->line == 0;
    if (!body->merged)
        body->location = location;
}

/* labelled: name `:` [.branchtargets names `;` | (.callprototype | .calltargets) ... `;`] */
static void parse_label(Body *body)
{
    Lexer *lexer = &body->lexer;
    Slice name = lex_name(lexer);

    lex_expect(lexer, ":");
    if (lex_accept(lexer, ".branchtargets")) {
        Binding list = {.kind = BOUND_TARGETS};
        do
            PUSH(lexer->arena, list.targets, lex_name(lexer));
        while (lex_accept(lexer, ","));
        lex_expect(lexer, ";");
        bind(body, name, list);
    } else if (lex_is(lexer, ".callprototype") || lex_is(lexer, ".calltargets")) {
        lex_skip_statement(lexer);
    } else {
        uint32_t label = body->function->label_count++;
        bind(body, name, (Binding){.kind = BOUND_LABEL, .index = label});
        PUSH(lexer->arena, body->function->code, {.op = OP_label, .guard.index = label});
    }
}

static bool at_label(const Lexer *lexer)
{
    return lexer->token.kind == TOKEN_WORD && lexer->at[strspn(lexer->at, " \t")] == ':';
}

/* scope: `{` (scope | loc | pragma | declaration | labelled | instruction)* `}` */
static void parse_scope(Body *body)
{
    Lexer *lexer = &body->lexer;
    Scope *scope = NEW(lexer->arena, Scope);

    *scope = (Scope){.outer = body->scope, .depth = body->scope->depth + 1};
    if (scope->depth > PTX_MAX_NESTING)
        lexer_fail(lexer, "scopes may nest %d deep", PTX_MAX_NESTING);
    body->scope = scope;
    if (scope->depth == 1)
        body->function->names = scope;
    lex_expect(lexer, "{");
    while (!lex_accept(lexer, "}")) {
        if (lex_is(lexer, "{"))
            parse_scope(body);
        else if (lex_is(lexer, ".loc"))
            parse_loc(body);
        else if (lex_is(lexer, ".pragma") || lex_is(lexer, ";"))
            lex_skip_statement(lexer);
        else if (lex_is_directive(lexer))
            parse_declaration(body);
        else if (at_label(lexer))
            parse_label(body);
        else
            parse_instruction(body);
    }
    body->scope = scope->outer;
}

static void resolve_labels(Body *body)
{
    FOR_EACH (in, body->function->code)
        for (PtxOperand *operand = in->src; in->src && operand < in->src + in->src_count;
             operand++) {
            if (operand->kind != OPERAND_LABEL || operand->index >= body->label_uses.count)
                continue;
            const LabelUse *use = &body->label_uses.items[operand->index];
            const Binding *binding = find_binding(use->scope, use->name);
            if (!binding || binding->kind != BOUND_LABEL)
                arena_fail(body->lexer.arena, "PTX line %d: there is no label `%.*s`", use->line,
                           SLICE_ARGS(use->name));
            operand->index = binding->index;
        }
}

void parse_body(PtxModule *module, PtxFunction *function)
{
    Body body = {.lexer = lexer_at(module, function->body),
                 .function = function,
                 .scope = NEW(&module->arena, Scope)};

    FOR_EACH (result, function->results)
        bind_symbol(&body, *result);
    FOR_EACH (parameter, function->parameters)
        bind_symbol(&body, *parameter);
    parse_scope(&body);
    resolve_labels(&body);
    /* Control may run off the end of a body. */
    PUSH(&module->arena, function->code,
         {.op = OP_ret, .line = body.lexer.token.line, .location = body.location});
}
