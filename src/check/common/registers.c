#include "check/common/registers.h"

#include "check/common/notes.h"

const uint32_t *register_numbers(const Kernel *kernel)
{
    uint32_t *numbers = kernel->notes[NOTES_REGISTERS], count = 0;

    if (numbers || !(numbers = calloc(kernel->register_bytes / sizeof(Mask), sizeof *numbers)))
        return numbers;
    for (const Site *site = kernel->sites; site < kernel->sites + kernel->site_count; site++)
        for (unsigned i = 0; i < site->origin->dst_count; i++)
            if (site->dst[i] && !numbers[site->dst[i] / sizeof(Mask)])
                numbers[site->dst[i] / sizeof(Mask)] = ++count;
    numbers[0] = count + 1;
    return keep_note(kernel, NOTES_REGISTERS, numbers);
}
