#include "report/instructions.h"

#include "base/macros.h"
#include "base/text.h"

#ifdef __x86_64__

enum { ARCHITECTURE = CS_ARCH_X86, MODE = CS_MODE_64 };

const Registers result_register = 1, argument_registers = 0x7e, preserved_registers = 0x7e00;

/* The result, the arguments, the scratch registers, and then those that calls preserve. */
static Registers register_bit(unsigned name)
{
#define NUMBERED(n) {X86_REG_R##n, X86_REG_R##n##D, X86_REG_R##n##W, X86_REG_R##n##B}
    static const x86_reg names[][4] = {{X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL},
                                       {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
                                       {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
                                       {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL},
                                       {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL},
                                       NUMBERED(8),
                                       NUMBERED(9),
                                       NUMBERED(10),
                                       NUMBERED(11),
                                       {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL},
                                       {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
                                       NUMBERED(12),
                                       NUMBERED(13),
                                       NUMBERED(14),
                                       NUMBERED(15)};
#undef NUMBERED

    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (size_t part = 0; part < COUNT_OF(names[0]); part++)
            if (names[i][part] == name)
                return (Registers)1 << i;
    return 0;
}

static void classify(const cs_insn *decoded, bool jumps, Instruction *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    const cs_x86_op *first = &detail->operands[0], *second = &detail->operands[1];
    bool has_two_registers =
        detail->op_count == 2 && first->type == X86_OP_REG && second->type == X86_OP_REG;

    instruction->is_atomic = detail->prefix[0] == X86_PREFIX_LOCK ||
                             decoded->id == X86_INS_MFENCE ||
                             (decoded->id == X86_INS_XCHG && !has_two_registers);
    if (decoded->id == X86_INS_NOP ||
        (has_two_registers && first->reg == second->reg && decoded->id == X86_INS_XOR))
        instruction->reads = 0;
    if (has_two_registers && decoded->id == X86_INS_MOV)
        instruction->does = DOES_MOVE;
    if (!jumps)
        return;
    instruction->target = first->type == X86_OP_IMM ? (uint64_t)first->imm : 0;
    instruction->does = decoded->id != X86_INS_JMP ? DOES_BRANCH
                        : first->type == X86_OP_MEM && first->mem.base == X86_REG_RIP
                            ? DOES_TAIL_CALL
                            : DOES_JUMP;
}

#else

enum { ARCHITECTURE = CS_ARCH_ARM64, MODE = CS_MODE_ARM };

const Registers result_register = 1, argument_registers = 0xff, preserved_registers = 0x1ff80000;

static Registers register_bit(unsigned name)
{
    if (name >= ARM64_REG_W0 && name <= ARM64_REG_W28)
        return (Registers)1 << (name - ARM64_REG_W0);
    return name >= ARM64_REG_X0 && name <= ARM64_REG_X28 ? (Registers)1 << (name - ARM64_REG_X0)
                                                         : 0;
}

static void classify(const cs_insn *decoded, bool jumps, Instruction *instruction)
{
    static const char *const atomics[] = {"ldar", "ldax", "ldx", "stlr", "stlx", "stx", "dmb"};
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *last = &detail->operands[MAX(detail->op_count, 1) - 1];

    for (size_t i = 0; i < COUNT_OF(atomics); i++)
        instruction->is_atomic |= starts_with(decoded->mnemonic, atomics[i]);
    if (decoded->id == ARM64_INS_MOV && last->type == ARM64_OP_REG)
        instruction->does = DOES_MOVE;
    if (decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR) {
        instruction->does = DOES_CALL;
    } else if (decoded->id == ARM64_INS_RET) {
        instruction->does = DOES_RETURN;
    } else if (jumps) {
        instruction->target = last->type == ARM64_OP_IMM ? (uint64_t)last->imm : 0;
        instruction->does =
            decoded->id == ARM64_INS_BR || (decoded->id == ARM64_INS_B && !detail->cc)
                ? DOES_JUMP
                : DOES_BRANCH;
    }
}

#endif

bool disassembler_open(Disassembler *disassembler)
{
    if (cs_open((cs_arch)ARCHITECTURE, (cs_mode)MODE, &disassembler->handle) != CS_ERR_OK)
        return false;
    cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (!(disassembler->decoded = cs_malloc(disassembler->handle)))
        cs_close(&disassembler->handle);
    return disassembler->decoded;
}

void disassembler_close(Disassembler *disassembler)
{
    cs_free(disassembler->decoded, 1);
    cs_close(&disassembler->handle);
}

bool disassemble(Disassembler *disassembler, const uint8_t *code, size_t size, uint64_t address,
                 Instruction *instruction)
{
    csh handle = disassembler->handle;
    cs_insn *decoded = disassembler->decoded;
    cs_regs read, written;
    uint8_t read_count, written_count;

    if (!cs_disasm_iter(handle, &code, &size, &address, decoded) ||
        cs_regs_access(handle, decoded, read, &read_count, written, &written_count) != CS_ERR_OK)
        return false;
    *instruction = (Instruction){.next = address,
                                 .does = cs_insn_group(handle, decoded, CS_GRP_CALL)  ? DOES_CALL
                                         : cs_insn_group(handle, decoded, CS_GRP_RET) ? DOES_RETURN
                                                                                      : DOES_OTHER};
    while (read_count)
        instruction->reads |= register_bit(read[--read_count]);
    while (written_count)
        instruction->writes |= register_bit(written[--written_count]);
    classify(decoded, cs_insn_group(handle, decoded, CS_GRP_JUMP), instruction);
    return true;
}
