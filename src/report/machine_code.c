#include "report/machine_code.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "findings/json_values.h"
#include "report/instructions.h"

#include <string.h>

/* The bytes from an address to the end of its section. Empty if there are none. */
static Slice code_at(const Images *image, uint64_t address)
{
    Dwarf_Addr bias;
    Elf *file = dwfl_module_getelf(image->module, &bias);
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        if (data && data->d_buf)
            return (Slice){(char *)data->d_buf + (address - header.sh_addr),
                           header.sh_size - (address - header.sh_addr)};
    }
    return (Slice){0};
}

/* A place in the code, and the registers that hold the result there. */
typedef struct {
    uint64_t address;
    Registers holders;
} Point;

typedef struct {
    Disassembler disassembler;
    const Images *image;
    Arena arena;
    Map visited;
    VECTOR(Point) waiting;
    bool is_used, is_returned, is_lost;
} Search;

static void step(Search *search, Point point)
{
    Slice code = code_at(search->image, point.address);
    Instruction in;

    if (!disassemble(&search->disassembler, (const uint8_t *)code.start, code.length, point.address,
                     &in)) {
        search->is_lost = true;
        return;
    }
    bool reads = in.reads & point.holders,
         calls = in.does == DOES_CALL || in.does == DOES_TAIL_CALL;
    Registers after = in.does == DOES_MOVE && reads ? point.holders | in.writes
                      : calls                       ? point.holders & preserved_registers
                                                    : point.holders & ~in.writes;
    search->is_used |=
        (reads && in.does != DOES_MOVE) || (calls && point.holders & argument_registers);
    search->is_returned |= in.does == DOES_RETURN && point.holders & result_register;
    search->is_lost |= in.does == DOES_JUMP && !in.target;
    if (after && in.target)
        PUSH(&search->arena, search->waiting, {in.target, after});
    if (after && in.does != DOES_JUMP && in.does != DOES_TAIL_CALL && in.does != DOES_RETURN)
        PUSH(&search->arena, search->waiting, {in.next, after});
}

typedef struct {
    Search *search;
    uint64_t address;
} Start;

static void follow_result(void *argument)
{
    const Start *start = argument;
    Search *search = start->search;
    bool is_new;

    PUSH(&search->arena, search->waiting, {start->address, result_register});
    while (search->waiting.count && !search->is_used) {
        Point point = search->waiting.items[--search->waiting.count];
        map_require(&search->arena, &search->visited, KEY_OF(point), 1, &is_new);
        if (is_new)
            step(search, point);
    }
}

/* On a real card the first frames are inside NVIDIA's libraries, which may be linked statically. */
static size_t first_outside(Images **images, const json_t *frames, const char *function)
{
    const json_t *frame;
    size_t index, first = 0;

    json_array_foreach (frames, index, frame) {
        const char *file = path_name(text_at(frame, "image"));
        const Images *image = image_open(images, text_at(frame, "image"));
        const char *name =
            image ? dwfl_module_addrname(image->module, number_at(frame, "address")) : NULL;
        if (starts_with(file, "libcuda.so") || starts_with(file, "libcudart.so") ||
            (name && starts_with(name, function) &&
             (!name[strlen(function)] || name[strlen(function)] == '_')))
            first = index + 1;
    }
    return first;
}

ResultFate result_fate(Images **images, const json_t *frames, const char *function)
{
    Search search = {.is_returned = true};
    Error error;

    if (!disassembler_open(&search.disassembler))
        return RESULT_UNKNOWN;
    for (size_t i = first_outside(images, frames, function);
         search.is_returned && !search.is_used && !search.is_lost; i++) {
        const json_t *frame = json_array_get(frames, i);
        search = (Search){search.disassembler, image_open(images, text_at(frame, "image"))};
        search.is_lost |=
            !search.image || !arena_try(&search.arena, &error, follow_result,
                                        &(Start){&search, number_at(frame, "address") + 1});
        arena_release(&search.arena);
    }
    disassembler_close(&search.disassembler);
    return search.is_used ? RESULT_USED : search.is_lost ? RESULT_UNKNOWN : RESULT_IGNORED;
}

static bool has_prefix(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (starts_with(name, *prefixes))
            return true;
    return false;
}

static bool has_atomic(Disassembler *disassembler, const Images *image, uint64_t start,
                       uint64_t size)
{
    Slice code = code_at(image, start);
    Instruction in = {start};

    while (!in.is_atomic && in.next - start < MIN(size, code.length))
        if (!disassemble(disassembler, (const uint8_t *)code.start + (in.next - start),
                         code.length - (in.next - start), in.next, &in))
            in.next++;
    return in.is_atomic;
}

/* Without a table of its functions, there is no telling. */
static bool finds_atomics(Disassembler *disassembler, const Images *image)
{
    static const char *const waits[] = {"syscall",
                                        "GOMP_task",
                                        "__kmpc_",
                                        "omp_set_",
                                        "MPI_",
                                        "_ZN3tbb",
                                        "_ZNSt28__atomic_futex",
                                        "__atomic_",
                                        "__aarch64_",
                                        NULL};
    static const char *const runtime[] = {"libcudart_static", "__cuda", "cuda", NULL};
    bool has_local_function = false;
    GElf_Sym symbol;
    GElf_Addr address;
    GElf_Word section;

    for (int i = 1; i < dwfl_module_getsymtab(image->module); i++) {
        const char *name =
            dwfl_module_getsym_info(image->module, i, &symbol, &address, &section, NULL, NULL);
        if (!name || has_prefix(name, runtime))
            continue;
        bool is_function = section != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
        has_local_function |= is_function && GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        if (has_prefix(name, waits) ||
            (is_function && has_atomic(disassembler, image, address, symbol.st_size)))
            return true;
    }
    return !has_local_function;
}

bool may_synchronise_unseen(Images **images, const json_t *frames)
{
    static const char *const watched[] = {
        "libc.so", "libpthread.so", "libstdc++.so", "libgomp", "libgcc_s.so", "ld-linux", NULL};
    Disassembler disassembler;
    const json_t *frame;
    size_t index;

    json_array_foreach (frames, index, frame) {
        const char *path = text_at(frame, "image");
        if (!path[0] || has_prefix(path_name(path), watched))
            continue;
        Images *image = image_open(images, path);
        if (image && !image->atomics && disassembler_open(&disassembler)) {
            image->atomics = finds_atomics(&disassembler, image) ? ATOMICS_SOME : ATOMICS_NONE;
            disassembler_close(&disassembler);
        }
        if (!image || image->atomics != ATOMICS_NONE)
            return true;
    }
    return false;
}
