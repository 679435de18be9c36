/* The host's instructions, through Capstone, in terms that hold for each processor. */
#pragma once

#include <capstone/capstone.h>
#include <stdbool.h>
#include <stdint.h>

/* A bit for each general register, whatever part of it is named. */
typedef uint64_t Registers;

typedef struct {
    uint64_t next, target; /* the target is zero unless it is a direct jump's */
    enum {
        DOES_OTHER,
        DOES_MOVE, /* from one register to another */
        DOES_CALL,
        DOES_TAIL_CALL,
        DOES_JUMP,
        DOES_BRANCH,
        DOES_RETURN,
    } does;
    Registers reads, writes;
    bool is_atomic;
} Instruction;

typedef struct {
    csh handle;
    cs_insn *decoded;
} Disassembler;

extern const Registers result_register, argument_registers, preserved_registers;

bool disassembler_open(Disassembler *disassembler);
void disassembler_close(Disassembler *disassembler);
/* False if the bytes are no instruction that it knows. */
bool disassemble(Disassembler *disassembler, const uint8_t *code, size_t size, uint64_t address,
                 Instruction *instruction);
