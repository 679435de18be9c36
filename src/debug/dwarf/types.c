/* From DWARF's types to the debugger's. */
#include "base/text.h"
#include "debug/dwarf/reader.h"

enum { DEEPEST_TYPE = 512 };

const char *name_of(Reader *reader, Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);

    return name ? arena_format(reader->arena, "%s", demangled(name).text) : NULL;
}

uint64_t number_of(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute found;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) == 0
               ? number
               : otherwise;
}

const SourceType *type_of(Reader *reader, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;

    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type)
               ? read_type(reader, &type)
               : builtin_type("void");
}

static void read_base(Dwarf_Die *entry, SourceType *type)
{
    uint64_t encoding = number_of(entry, DW_AT_encoding, DW_ATE_unsigned);

    type->form = encoding == DW_ATE_boolean                                    ? FORM_BOOL
                 : encoding == DW_ATE_float                                    ? FORM_REAL
                 : encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? FORM_SIGNED
                                                                               : FORM_UNSIGNED;
    type->format = type->size == 2 ? TYPE_F16 : type->size == 4 ? TYPE_F32 : TYPE_F64;
    type->is_character = type->name && strcmp(type->name, "char") == 0;
}

static uint64_t member_offset(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;

    return dwarf_attr(entry, DW_AT_data_member_location, &attribute) &&
                   dwarf_getlocation(&attribute, &operations, &count) == 0 && count
               ? operations[0].number
               : 0;
}

static Member read_member(Reader *reader, Dwarf_Die *entry)
{
    Member member = {name_of(reader, entry), type_of(reader, entry), member_offset(entry),
                     .bit_count = number_of(entry, DW_AT_bit_size, 0)};
    uint64_t unit_bits = 8 * number_of(entry, DW_AT_byte_size, member.type->size);

    /* nvcc makes a base class a member with such a name. */
    if (member.name && (starts_with(member.name, "__b_") || !*member.name))
        member.name = NULL;
    if (!member.bit_count || !unit_bits)
        return member;
    uint64_t bit = dwarf_hasattr(entry, DW_AT_data_bit_offset)
                       ? number_of(entry, DW_AT_data_bit_offset, 0)
                       : unit_bits - number_of(entry, DW_AT_bit_offset, 0) - member.bit_count;
    member.offset += bit / 8;
    member.first_bit = bit % 8;
    return member;
}

static void read_struct(Reader *reader, Dwarf_Die *entry, SourceType *type)
{
    const SourceType *real = type->name ? builtin_type(type->name) : NULL;

    if (real && real->form == FORM_REAL && real->size == type->size) {
        *type = *real;
        return;
    }
    type->form = FORM_STRUCT;
    FOR_CHILDREN (child, entry)
        if ((dwarf_tag(child) == DW_TAG_member && !dwarf_hasattr(child, DW_AT_declaration)) ||
            dwarf_tag(child) == DW_TAG_inheritance)
            PUSH(reader->arena, type->members, read_member(reader, child));
}

static void read_enum(Reader *reader, Dwarf_Die *entry, SourceType *type)
{
    type->form = type_of(reader, entry)->form == FORM_UNSIGNED ? FORM_UNSIGNED : FORM_SIGNED;
    FOR_CHILDREN (child, entry) {
        Variable *constant = read_variable(reader, child);
        constant->type = type;
        if (!constant->name)
            continue;
        PUSH(reader->arena, type->enumerators, {constant->name, (int64_t)constant->number});
        constant->name = type->name
                             ? arena_format(reader->arena, "%s::%s", type->name, constant->name)
                             : constant->name;
        PUSH(reader->arena, reader->info->globals, constant);
    }
}

static void read_array(Reader *reader, Dwarf_Die *entry, SourceType *type)
{
    VECTOR(uint64_t) extents = {0};
    const SourceType *whole = type_of(reader, entry);

    FOR_CHILDREN (child, entry)
        PUSH(reader->arena, extents,
             number_of(child, DW_AT_count, number_of(child, DW_AT_upper_bound, -1) + 1));
    while (extents.count--)
        whole =
            array_of(reader->arena, whole,
                     extents.items[extents.count] > INT32_MAX ? 0 : extents.items[extents.count]);
    *type = *whole;
}

static void fill_type(Reader *reader, Dwarf_Die *entry, SourceType *type)
{
    int tag = dwarf_tag(entry);

    if (tag == DW_TAG_base_type) {
        read_base(entry, type);
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
               tag == DW_TAG_union_type) {
        read_struct(reader, entry, type);
    } else if (tag == DW_TAG_enumeration_type) {
        read_enum(reader, entry, type);
    } else if (tag == DW_TAG_array_type) {
        read_array(reader, entry, type);
    } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
               tag == DW_TAG_rvalue_reference_type) {
        *type = (SourceType){tag == DW_TAG_pointer_type ? FORM_POINTER : FORM_REFERENCE,
                             .size = sizeof(uint64_t)};
        type->target = type_of(reader, entry);
    } else {
        *type = *builtin_type("void");
    }
}

static bool is_alias(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type;
}

const SourceType *read_type(Reader *reader, Dwarf_Die *entry)
{
    Dwarf_Off offset = dwarf_dieoffset(entry);
    const SourceType **known =
        map_require(reader->arena, &reader->types, KEY_OF(offset), sizeof *known, NULL);

    if (*known || reader->depth > DEEPEST_TYPE)
        return *known ? *known : builtin_type("void");
    const char *name = name_of(reader, entry);
    reader->depth++;
    if (is_alias(dwarf_tag(entry))) {
        *known = type_of(reader, entry);
    } else {
        /* It is on record before it is filled, since a member may point to it. */
        SourceType *type = NEW(reader->arena, SourceType);
        *type = (SourceType){.name = name, .size = number_of(entry, DW_AT_byte_size, 0)};
        *known = type;
        fill_type(reader, entry, type);
    }
    reader->depth--;
    if (name)
        map_put(reader->arena, &reader->info->types, slice_of(name), (void *)*known);
    return *known;
}
