#pragma once

/* Defines `identifier` as the text of a file, with a zero after it. The build must say that the
 * object depends on the file. */
#define EMBED_FILE(identifier, path)                                                               \
    __asm__(".pushsection .rodata\n" #identifier ": .incbin \"" path "\"\n.byte 0\n.popsection");  \
    extern const char identifier[] __attribute__((visibility("hidden"))); /* NOLINT */
