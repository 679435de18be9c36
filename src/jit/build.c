#include "jit/emit.h"

enum { MAX_ELEMENTS = 4 * WARP_SIZE, MAX_ARGUMENTS = 6, USUAL_WEIGHT = 1 << 20 };

static LLVMTypeRef several(LLVMTypeRef type, unsigned width)
{
    return width == 1 ? type : LLVMVectorType(type, width);
}

LLVMTypeRef integers(const Emitter *e, unsigned bits, unsigned width)
{
    return several(LLVMIntTypeInContext(e->context, bits), width);
}

LLVMTypeRef reals(const Emitter *e, unsigned bits, unsigned width)
{
    return several(bits == 32 ? LLVMFloatTypeInContext(e->context)
                              : LLVMDoubleTypeInContext(e->context),
                   width);
}

static bool is_vector(Value value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

static LLVMTypeRef element_type(Value value)
{
    return is_vector(value) ? LLVMGetElementType(LLVMTypeOf(value)) : LLVMTypeOf(value);
}

unsigned width_of(Value value)
{
    return is_vector(value) ? LLVMGetVectorSize(LLVMTypeOf(value)) : 1;
}

unsigned bits_of(Value value)
{
    LLVMTypeKind kind = LLVMGetTypeKind(element_type(value));

    return kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(element_type(value))
           : kind == LLVMFloatTypeKind ? 32
                                       : 64;
}

static Value number_of(LLVMTypeRef type, uint64_t number)
{
    return LLVMConstInt(type, number & UINT64_MAX >> (64 - LLVMGetIntTypeWidth(type)), false);
}

Value word(const Emitter *e, uint32_t value)
{
    return number_of(integers(e, 32, 1), value);
}

Value doubleword(const Emitter *e, uint64_t value)
{
    return number_of(integers(e, 64, 1), value);
}

static Value repeated(Value constant, unsigned width)
{
    Value elements[MAX_ELEMENTS];

    for (unsigned i = 0; i < width; i++)
        elements[i] = constant;
    return width == 1 ? constant : LLVMConstVector(elements, width);
}

Value like(Value model, uint64_t number)
{
    return repeated(number_of(element_type(model), number), width_of(model));
}

Value real_like(Value model, double number)
{
    return repeated(LLVMConstReal(element_type(model), number), width_of(model));
}

Value constants(const Emitter *e, unsigned bits, const int64_t *numbers, unsigned count)
{
    Value elements[MAX_ELEMENTS] = {0};

    for (unsigned i = 0; i < count; i++)
        elements[i] = number_of(integers(e, bits, 1), numbers[i]);
    return count == 1 ? elements[0] : LLVMConstVector(elements, count);
}

Value apply(const Emitter *e, LLVMOpcode opcode, Value a, Value b)
{
    return LLVMBuildBinOp(e->builder, opcode, a, b, "");
}

Value apply_number(const Emitter *e, LLVMOpcode opcode, Value a, uint64_t b)
{
    return apply(e, opcode, a, like(a, b));
}

Value compare(const Emitter *e, LLVMIntPredicate test, Value a, Value b)
{
    return LLVMBuildICmp(e->builder, test, a, b, "");
}

Value compare_number(const Emitter *e, LLVMIntPredicate test, Value a, uint64_t b)
{
    return compare(e, test, a, like(a, b));
}

Value choose(const Emitter *e, Value condition, Value yes, Value no)
{
    return LLVMBuildSelect(e->builder, condition, yes, no, "");
}

Value invert(const Emitter *e, Value value)
{
    return LLVMBuildNot(e->builder, value, "");
}

Value resize(const Emitter *e, Value value, unsigned bits, bool is_signed)
{
    return LLVMBuildIntCast2(e->builder, value, integers(e, bits, width_of(value)), is_signed, "");
}

Value as_reals(const Emitter *e, Value value)
{
    return LLVMBuildBitCast(e->builder, value, reals(e, bits_of(value), width_of(value)), "");
}

Value as_integers(const Emitter *e, Value value)
{
    return LLVMBuildBitCast(e->builder, value, integers(e, bits_of(value), width_of(value)), "");
}

static Value as_vector(const Emitter *e, Value value)
{
    if (is_vector(value))
        return value;
    return LLVMBuildInsertElement(e->builder, LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), 1)),
                                  value, word(e, 0), "");
}

Value rearrange(const Emitter *e, Value a, Value b, const int64_t *indices, unsigned count)
{
    a = as_vector(e, a);
    b = b ? as_vector(e, b) : LLVMGetPoison(LLVMTypeOf(a));
    if (count == 1)
        return element(e, a, word(e, indices[0]));
    return LLVMBuildShuffleVector(e->builder, a, b, constants(e, 32, indices, count), "");
}

Value subvector(const Emitter *e, Value value, unsigned first, unsigned count)
{
    int64_t indices[WARP_SIZE];

    for (unsigned i = 0; i < count; i++)
        indices[i] = first + i;
    return rearrange(e, value, NULL, indices, count);
}

Value concatenate(const Emitter *e, const Value *parts, unsigned count)
{
    int64_t indices[2 * WARP_SIZE];

    if (count == 1)
        return parts[0];
    for (unsigned i = 0; i < COUNT_OF(indices); i++)
        indices[i] = i;
    return rearrange(e, concatenate(e, parts, count / 2),
                     concatenate(e, parts + count / 2, count / 2), indices,
                     count * width_of(parts[0]));
}

Value spread(const Emitter *e, Value value, unsigned width)
{
    int64_t indices[MAX_ELEMENTS];

    if (width_of(value) == width)
        return value;
    for (unsigned i = 0; i < width; i++)
        indices[i] = i * width_of(value) / width;
    return rearrange(e, value, NULL, indices, width);
}

Value element(const Emitter *e, Value value, Value index)
{
    return is_vector(value) ? LLVMBuildExtractElement(e->builder, value, index, "") : value;
}

Value mask_from_flags(const Emitter *e, Value flags)
{
    if (!is_vector(flags))
        return resize(e, flags, WARP_SIZE, true);
    return LLVMBuildBitCast(e->builder, spread(e, flags, WARP_SIZE), integers(e, WARP_SIZE, 1), "");
}

Value flags_from_mask(const Emitter *e, Value mask)
{
    return LLVMBuildBitCast(e->builder, mask, integers(e, 1, WARP_SIZE), "");
}

Value all_hold(const Emitter *e, Value flags)
{
    return is_vector(flags) ? INTRINSIC(e, "llvm.vector.reduce.and", flags) : flags;
}

Value lowest_lane(const Emitter *e, Value mask)
{
    return INTRINSIC(e, "llvm.cttz", mask, LLVMConstAllOnes(integers(e, 1, 1)));
}

Value highest_lane(const Emitter *e, Value mask)
{
    Value above = INTRINSIC(e, "llvm.ctlz", mask, LLVMConstAllOnes(integers(e, 1, 1)));

    return apply_number(e, LLVMXor, above, WARP_SIZE - 1);
}

Value call_intrinsic(const Emitter *e, const char *name, LLVMTypeRef *types, unsigned type_count,
                     Value *arguments, unsigned count)
{
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    Value function = LLVMGetIntrinsicDeclaration(e->module, id, types, type_count);

    return LLVMBuildCall2(e->builder, LLVMGlobalGetValueType(function), function, arguments, count,
                          "");
}

Value offset_by(const Emitter *e, Value pointer, Value bytes)
{
    return LLVMBuildGEP2(e->builder, integers(e, 8, 1), pointer, &bytes, 1, "");
}

Value field(const Emitter *e, Value pointer, size_t offset)
{
    return offset_by(e, pointer, doubleword(e, offset));
}

Value load(const Emitter *e, LLVMTypeRef type, Value pointer)
{
    Value value = LLVMBuildLoad2(e->builder, type, pointer, "");

    LLVMSetAlignment(value, 1);
    return value;
}

static void annotate(const Emitter *e, Value instruction, const char *kind, LLVMMetadataRef *parts,
                     size_t count)
{
    LLVMMetadataRef node = LLVMMDNodeInContext2(e->context, parts, count);

    LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(e->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(e->context, node));
}

Value load_fixed(const Emitter *e, LLVMTypeRef type, Value pointer)
{
    Value value = load(e, type, pointer);

    annotate(e, value, "invariant.load", NULL, 0);
    return value;
}

void store(const Emitter *e, Value pointer, Value value)
{
    LLVMSetAlignment(LLVMBuildStore(e->builder, value, pointer), 1);
}

Value new_variable(const Emitter *e, LLVMTypeRef type)
{
    Label here = LLVMGetInsertBlock(e->builder);

    LLVMPositionBuilderBefore(e->builder, LLVMGetBasicBlockTerminator(e->prologue));
    Value variable = LLVMBuildAlloca(e->builder, type, "");
    place(e, here);
    return variable;
}

Value get(const Emitter *e, Value variable)
{
    return load(e, LLVMGetAllocatedType(variable), variable);
}

Value call_service(const Emitter *e, size_t offset, LLVMTypeRef result, Value *arguments,
                   unsigned count)
{
    LLVMTypeRef types[MAX_ARGUMENTS];

    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    return LLVMBuildCall2(
        e->builder,
        LLVMFunctionType(result ? result : LLVMVoidTypeInContext(e->context), types, count, false),
        load(e, e->pointer, field(e, e->frame, offset)), arguments, count, "");
}

Label new_label(const Emitter *e)
{
    return LLVMAppendBasicBlockInContext(e->context, e->function, "");
}

void go_to(const Emitter *e, Label label)
{
    LLVMBuildBr(e->builder, label);
}

void place(const Emitter *e, Label label)
{
    LLVMPositionBuilderAtEnd(e->builder, label);
}

void branch(const Emitter *e, Value condition, Label yes, Label no)
{
    LLVMBuildCondBr(e->builder, condition, yes, no);
}

void expect(const Emitter *e, Value condition, Label otherwise)
{
    static const char name[] = "branch_weights";
    Label next = new_label(e);
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(e->context, name, strlen(name)),
                                 LLVMValueAsMetadata(word(e, USUAL_WEIGHT)),
                                 LLVMValueAsMetadata(word(e, 1))};

    annotate(e, LLVMBuildCondBr(e->builder, condition, next, otherwise), "prof", weights,
             COUNT_OF(weights));
    place(e, next);
}
