/* One instruction: its guard, and its operands by the roles that ops.def gives them. */
#include "ptx/parser.h"
#include "ptx/words.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_OPERANDS = 1 << 16, MAX_NAME = 256, RESERVED_SHARED_BYTES = 1024 };

typedef struct {
    bool is_result;
    PtxType type; /* TYPE_NONE: that of the register */
    uint8_t position;
} Role;

static void add_operand(Body *body, Role role, PtxOperand operand)
{
    if (body->dst.count + body->src.count >= MAX_OPERANDS)
        lexer_fail(&body->lexer, "an instruction may have %d operands", MAX_OPERANDS);
    if (role.is_result && operand.kind != OPERAND_REGISTER && operand.kind != OPERAND_NONE)
        lexer_fail(&body->lexer, "a result needs a register");
    operand.position = role.position;
    if (role.type)
        operand.type = role.type;
    else if (operand.kind == OPERAND_REGISTER)
        operand.type = body->function->registers.items[operand.index];
    else
        operand.type = operand.kind == OPERAND_SYMBOL ? TYPE_U64 : TYPE_B32;
    if (role.is_result)
        PUSH(body->lexer.arena, body->dst, operand);
    else
        PUSH(body->lexer.arena, body->src, operand);
}

/* `%r12` is a member of `%r<20>`. */
static bool find_in_range(const Scope *scope, Slice name, Binding *found)
{
    char key[MAX_NAME];
    size_t stem = name.length;

    while (stem > 0 && name.start[stem - 1] >= '0' && name.start[stem - 1] <= '9')
        stem--;
    if (stem == name.length || stem >= sizeof key)
        return false;
    memcpy(key, name.start, stem);
    key[stem] = '<';
    const Binding *range = find_binding(scope, (Slice){key, stem + 1});
    unsigned long number = strtoul(name.start + stem, NULL, 10);
    if (!range || number >= range->count)
        return false;
    uint32_t width = range->type == TYPE_B128 ? 2 : 1;
    *found = (Binding){.index = range->index + number * width, .count = width};
    return true;
}

/* `v.y` is an element of the vector register `v`. */
static bool find_in_vector(const Body *body, Slice name, Binding *found)
{
    static const char letters[] = "xyzwrgba";

    if (name.length < 3 || name.start[name.length - 2] != '.')
        return false;
    const Binding *vector = find_binding(body->scope, (Slice){name.start, name.length - 2});
    const char *letter = strchr(letters, name.start[name.length - 1]);
    if (!vector || vector->kind != BOUND_REGISTER || !letter ||
        (letter - letters) % 4 >= vector->count)
        return false;
    *found = (Binding){.index = vector->index + (letter - letters) % 4, .count = 1};
    return true;
}

/* Cooperative groups keep the state of tiles larger than a warp here. */
static PtxSymbol *reserved_shared(PtxModule *module)
{
    if (!module->reserved_shared) {
        PtxSymbol reserved = {.name = RESERVED_SHARED_NAME,
                              .space = SPACE_SHARED,
                              .size = RESERVED_SHARED_BYTES,
                              .align = 16,
                              .defined = true};
        module->reserved_shared = arena_copy(&module->arena, &reserved, sizeof reserved);
        enlist_symbol(module, module->reserved_shared);
    }
    return module->reserved_shared;
}

static bool find_name(const Body *body, Slice name, Binding *found)
{
    const Binding *exact = find_binding(body->scope, name);

    if (exact)
        *found = *exact;
    else if (slice_is(name, "%reserved_smem_offset_1"))
        *found = (Binding){.kind = BOUND_SYMBOL, .symbol = reserved_shared(body->lexer.module)};
    else if (!find_in_range(body->scope, name, found) && !find_in_vector(body, name, found))
        *found = (Binding){.kind = BOUND_SYMBOL, .symbol = linked_symbol(&body->lexer, name)};
    return found->kind == BOUND_REGISTER || found->symbol;
}

bool ptx_register_named(const PtxFunction *function, const char *name, uint32_t *index)
{
    const Binding *exact = find_binding(function->names, slice_of(name));
    Binding found = exact ? *exact : (Binding){0};
    bool is_known = exact || find_in_range(function->names, slice_of(name), &found);

    *index = found.index;
    return is_known && found.kind == BOUND_REGISTER;
}

const PtxSymbol *ptx_variable_named(const PtxFunction *function, const char *name)
{
    const Binding *own = find_binding(function->names, slice_of(name));

    return own ? own->symbol : map_get(&function->body.unit->symbols, slice_of(name));
}

/* value: constant | `_` | [`!`] register | special | symbol [displacement] */
static void parse_value(Body *body, Role role)
{
    Lexer *lexer = &body->lexer;
    PtxSpecial special;
    Binding found;

    if (at_constant(lexer)) {
        uint64_t bits = constant_as(parse_constant(lexer), role.type);
        add_operand(body, role, (PtxOperand){.kind = OPERAND_IMMEDIATE, .value = bits});
        return;
    }
    bool negated = lex_accept(lexer, "!");
    Slice name = lex_name(lexer);
    if (slice_is(name, "_")) {
        add_operand(body, role, (PtxOperand){.kind = OPERAND_NONE});
    } else if (!find_name(body, name, &found)) {
        if (!ptx_special_named(name, &special))
            lexer_fail(lexer, "`%.*s` is not known", SLICE_ARGS(name));
        add_operand(body, role, (PtxOperand){.kind = OPERAND_SPECIAL, .index = special});
    } else if (found.symbol) {
        PtxOperand address = {.kind = OPERAND_SYMBOL, .symbol = found.symbol};
        address.value = parse_displacement(lexer);
        add_operand(body, role, address);
    } else {
        for (uint32_t i = found.index; i < found.index + found.count; i++)
            add_operand(body, role,
                        (PtxOperand){.kind = OPERAND_REGISTER, .index = i, .negated = negated});
    }
}

/* part: [`-`] register [`.` (`b` | `h`) digits] | constant */
static void parse_part(Body *body, Role role)
{
    Lexer *lexer = &body->lexer, ahead = *lexer;
    uint64_t part = lex_accept(&ahead, "-") ? PART_NEGATED : 0;
    Binding found;

    if (at_constant(&ahead)) {
        parse_value(body, role);
        return;
    }
    *lexer = ahead;
    Slice name = lex_name(lexer);
    const char *dot = memchr(name.start, '.', name.length), *end = name.start + name.length;
    if (dot) {
        if (end - dot < 3 || end - dot > 6 || !strchr("bh", dot[1]))
            lexer_fail(lexer, "`%.*s` selects no part of a word", SLICE_ARGS(name));
        part |= (dot[1] == 'h') * PART_OF_HALVES | (end - dot - 2) << PART_COUNT_SHIFT;
        for (const char *digit = dot + 2; digit < end; digit++)
            part |= (*digit & 7U) << 4 * (end - digit - 1);
        name.length = dot - name.start;
    }
    if (!find_name(body, name, &found) || found.symbol)
        lexer_fail(lexer, "`%.*s` is not a register", SLICE_ARGS(name));
    add_operand(body, role,
                (PtxOperand){.kind = OPERAND_REGISTER, .index = found.index, .value = part});
}

/* operand: (value | `{` value (`,` value)* `}`) [`|` predicate] */
static void parse_operand(Body *body, Role role)
{
    Lexer *lexer = &body->lexer;

    if (lex_accept(lexer, "{")) {
        do
            parse_value(body, role);
        while (lex_accept(lexer, ","));
        lex_expect(lexer, "}");
    } else {
        parse_value(body, role);
    }
    if (role.is_result && lex_accept(lexer, "|"))
        parse_value(body, (Role){true, TYPE_PRED, role.position});
}

/* address: `[` value [displacement] (`,` operand)* `]`. A texture's coordinates follow its handle.
 */
static void parse_address(Body *body, uint8_t position)
{
    Lexer *lexer = &body->lexer;

    lex_expect(lexer, "[");
    parse_value(body, (Role){false, TYPE_NONE, position});
    PtxOperand *base = &body->src.items[body->src.count - 1];
    base->is_address = true;
    base->value += parse_displacement(lexer);
    while (lex_accept(lexer, ","))
        parse_operand(body, (Role){false, TYPE_NONE, position});
    lex_expect(lexer, "]");
}

static void use_label(Body *body, Slice name, uint8_t position)
{
    PtxOperand use = {.kind = OPERAND_LABEL, .index = (uint32_t)body->label_uses.count};

    PUSH(body->lexer.arena, body->label_uses, {body->scope, name, body->lexer.token.line});
    add_operand(body, (Role){false, TYPE_U32, position}, use);
}

static void parse_targets(Body *body, uint8_t position)
{
    Slice name = lex_name(&body->lexer);
    const Binding *list = find_binding(body->scope, name);

    if (!list || list->kind != BOUND_TARGETS)
        use_label(body, name, position);
    else
        FOR_EACH (target, list->targets)
            use_label(body, *target, position);
}

static PtxType role_type(const PtxInsn *in, Slice role)
{
    bool widens = slice_is(role, "dw") || slice_is(role, "w");

    if (widens && insn_has(in, MOD_WIDE) && type_is_integer(in->types[0]) &&
        type_bytes(in->types[0]) < 8)
        return in->types[0] + 1;
    if (widens || slice_is(role, "d") || slice_is(role, "a"))
        return in->types[0] == TYPE_B128 ? TYPE_B64 : in->types[0];
    if (slice_is(role, "b"))
        return in->types[1];
    if (slice_is(role, "dp") || slice_is(role, "p"))
        return TYPE_PRED;
    return slice_is(role, "d32") ? TYPE_U32 : ptx_type_named(role);
}

/* remaining: (`,` (address | operand))* */
static void parse_remaining(Body *body, uint8_t position)
{
    for (; lex_accept(&body->lexer, ","); position++) {
        if (lex_is(&body->lexer, "["))
            parse_address(body, position);
        else
            parse_operand(body, (Role){false, TYPE_NONE, position});
    }
}

static void parse_operands(Body *body, const PtxInsn *in)
{
    const char *roles = ptx_ops[in->op].operands;
    bool selects_parts = strchr(roles, 'v');

    for (uint8_t position = 0; *roles; position++) {
        Slice role = {roles, strcspn(roles, ",?")};
        bool optional = roles[role.length] == '?';
        roles += role.length + strspn(roles + role.length, ",?");
        if (optional && lex_is(&body->lexer, ";"))
            return;
        if (slice_is(role, "*")) {
            parse_remaining(body, position);
            return;
        }
        if (position > 0)
            lex_expect(&body->lexer, ",");
        if (slice_is(role, "m"))
            parse_address(body, position);
        else if (selects_parts)
            parse_part(body, (Role){position == 0, TYPE_B32, position});
        else if (slice_is(role, "l"))
            parse_targets(body, position);
        else
            parse_operand(body, (Role){role.start[0] == 'd', role_type(in, role), position});
    }
}

/* passed: `(` [name (`,` name)*] `)` */
static void parse_passed(Body *body, uint8_t position)
{
    lex_expect(&body->lexer, "(");
    while (!lex_accept(&body->lexer, ")")) {
        parse_value(body, (Role){false, TYPE_NONE, position});
        const PtxSymbol *variable = body->src.items[body->src.count - 1].symbol;
        if (!variable || !variable->passed || variable->space != SPACE_LOCAL)
            lexer_fail(&body->lexer, "a call must pass `.param` variables");
        lex_accept(&body->lexer, ",");
    }
}

/* call: [passed `,`] callee [`,` passed] [`,` prototype]. All are kept as sources. */
static void parse_call(Body *body)
{
    Lexer *lexer = &body->lexer;

    if (lex_is(lexer, "(")) {
        parse_passed(body, CALL_RESULTS);
        lex_expect(lexer, ",");
    }
    parse_value(body, (Role){false, TYPE_U64, CALL_CALLEE});
    while (lex_accept(lexer, ","))
        lex_is(lexer, "(") ? parse_passed(body, CALL_ARGUMENTS) : (void)lex_name(lexer);
}

/* In `mov.b64 {lo, hi}, x` each element holds a part of the type. */
static void divide_type(PtxOperand *parts, size_t count, PtxType whole)
{
    unsigned bits = ptx_type_bits[whole] / count;

    for (size_t i = 0; count > 1 && i < count; i++)
        parts[i].type = bits == 64   ? TYPE_B64
                        : bits == 32 ? TYPE_B32
                        : bits == 16 ? TYPE_B16
                                     : TYPE_B8;
}

/* `wgmma` names its accumulators once, and reads them too: they become its last sources. */
static void complete_warpgroup_product(Body *body)
{
    Role last = {false, TYPE_NONE, body->src.items[body->src.count - 1].position + 1};

    if (body->src.items[0].kind == OPERAND_IMMEDIATE)
        body->src.items[0].type = TYPE_U64;
    FOR_EACH (accumulator, body->dst)
        add_operand(body, last, *accumulator);
}

typedef struct {
    Body *body;
    PtxInsn *in;
} Reading;

static void parse_rest(void *argument)
{
    Body *body = ((Reading *)argument)->body;
    PtxInsn *in = ((Reading *)argument)->in;
    Arena *arena = body->lexer.arena;

    if (!ptx_read_mnemonic(in->spelling, in))
        arena_fail(arena, "%s", "");
    in->op == OP_call ? parse_call(body) : parse_operands(body, in);
    if (!lex_is(&body->lexer, ";"))
        lexer_fail(&body->lexer, "there are too many operands");
    /* Its last operand, but for a mask of bytes, is a cache policy, which changes no result. */
    if (body->src.count > 1 && insn_has(in, MOD_CACHE_HINT)) {
        PtxOperand *last = &body->src.items[--body->src.count];
        last[-1] = last[insn_has(in, MOD_BYTE_MASK) - 1];
    }
    modifiers_remove(&in->modifiers, MOD_CACHE_HINT);
    if (in->op == OP_wgmma)
        complete_warpgroup_product(body);
    if (in->op == OP_mov && body->dst.count != body->src.count) {
        divide_type(body->dst.items, body->dst.count, in->types[0]);
        divide_type(body->src.items, body->src.count, in->types[0]);
    }
    in->dst = arena_copy(arena, body->dst.items, body->dst.count * sizeof(PtxOperand));
    in->src = arena_copy(arena, body->src.items, body->src.count * sizeof(PtxOperand));
    in->dst_count = (uint32_t)body->dst.count;
    in->src_count = (uint32_t)body->src.count;
}

/* guard: `@` [`!`] register */
static PtxOperand parse_guard(Body *body)
{
    body->src.count = 0;
    parse_value(body, (Role){false, TYPE_PRED, 0});
    PtxOperand guard = body->src.items[0];
    if (guard.kind != OPERAND_REGISTER || body->function->registers.items[guard.index] != TYPE_PRED)
        lexer_fail(&body->lexer, "a guard needs a predicate register");
    return guard;
}

/* instruction: [guard] mnemonic operands `;`
 * One that cannot be read is kept as OP_unknown, so that only the threads that reach it fail. */
void parse_instruction(Body *body)
{
    Lexer *lexer = &body->lexer;
    PtxInsn in = {.location = body->location, .merged = body->merged};
    Error cause;

    if (lex_accept(lexer, "@"))
        in.guard = parse_guard(body);
    in.line = lexer->token.line;
    in.spelling = lex_name(lexer);
    body->dst.count = body->src.count = 0;
    if (!arena_try(lexer->arena, &cause, parse_rest, &(Reading){body, &in})) {
        if (cause.out_of_memory) {
            *lexer->arena->error = cause;
            arena_escape(lexer->arena);
        }
        in.op = OP_unknown;
        if (cause.message[0])
            in.spelling = slice_of(
                arena_format(lexer->arena, "%.*s (%s)", SLICE_ARGS(in.spelling), cause.message));
    }
    lex_skip_statement(lexer);
    PUSH(lexer->arena, body->function->code, in);
}
