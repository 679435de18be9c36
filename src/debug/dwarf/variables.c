/* Where DWARF says that a variable is. */
#include "base/bits.h"
#include "debug/dwarf/reader.h"

/* A register's number is its name, read as digits in base 256. */
static const char *register_name(Reader *reader, uint64_t number)
{
    uint64_t letters = __builtin_bswap64(number);
    size_t unused = number ? (size_t)__builtin_clzll(number) / 8 : sizeof letters;

    return arena_string(reader->arena, (const char *)&letters + unused, sizeof letters - unused);
}

static void take_symbol(Reader *reader, Variable *variable, const Dwarf_Op *operations,
                        size_t count)
{
    uint64_t place = operations[0].number - SYMBOL_ADDRESSES;

    if (place >> SYMBOL_SHIFT >= reader->symbols.count ||
        (count > 1 && operations[1].atom != DW_OP_plus_uconst) || count > 2)
        return;
    variable->held = HELD_IN_SYMBOL;
    variable->symbol = reader->symbols.items[place >> SYMBOL_SHIFT];
    variable->number = (place & low_bits(SYMBOL_SHIFT)) + (count > 1 ? operations[1].number : 0);
}

/* False if it is a form that only optimised code has. */
static bool take_location(Reader *reader, Variable *variable, const Dwarf_Op *operations,
                          size_t count)
{
    unsigned atom = count ? operations[0].atom : DW_OP_nop;

    if (atom == DW_OP_addr) {
        take_symbol(reader, variable, operations, count);
    } else if ((atom == DW_OP_regx || atom == DW_OP_bregx) && count == 1) {
        variable->held = atom == DW_OP_regx ? HELD_IN_REGISTERS : HELD_AT_REGISTER;
        variable->number = atom == DW_OP_regx ? 0 : operations[0].number2;
        PUSH(reader->arena, variable->registers, register_name(reader, operations[0].number));
    } else {
        return false;
    }
    return true;
}

/* A list's ranges follow the text, and so are wrong wherever control does not. Only the registers
 * that it names are kept. */
static void read_locations(Reader *reader, Variable *variable, Dwarf_Attribute *attribute)
{
    Dwarf_Addr base, start, end;
    Dwarf_Op *operations;
    size_t count;

    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(attribute, at, &base, &start, &end, &operations, &count)) > 0;) {
        if (!take_location(reader, variable, operations, count)) {
            variable->held = HELD_NOWHERE;
            return;
        }
    }
}

static void read_constant(Variable *variable, Dwarf_Attribute *attribute)
{
    Dwarf_Block block;
    Dwarf_Word bits;

    if (dwarf_formudata(attribute, &bits) == 0)
        variable->number = bits;
    else if (dwarf_formblock(attribute, &block) == 0 && block.length <= sizeof variable->number)
        memcpy(&variable->number, block.data, block.length);
    else
        return;
    variable->held = HELD_AS_CONSTANT;
}

Variable *read_variable(Reader *reader, Dwarf_Die *entry)
{
    Variable *variable = NEW(reader->arena, Variable);
    Dwarf_Attribute attribute;

    *variable = (Variable){name_of(reader, entry), type_of(reader, entry),
                           .is_parameter = dwarf_tag(entry) == DW_TAG_formal_parameter};
    if (dwarf_attr(entry, DW_AT_location, &attribute))
        read_locations(reader, variable, &attribute);
    else if (dwarf_attr_integrate(entry, DW_AT_const_value, &attribute))
        read_constant(variable, &attribute);
    return variable;
}
