/* Spellings to the names that the .def files give them. */
#pragma once

#include "ptx/ir.h"

PtxType ptx_type_named(Slice word);
bool ptx_special_named(Slice word, PtxSpecial *special);
/* Fills the opcode, types, qualifiers and modifiers. False if any part of the mnemonic is unknown.
 */
bool ptx_read_mnemonic(Slice mnemonic, PtxInsn *in);
