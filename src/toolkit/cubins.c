#include "toolkit/cubins.h"

#include "base/cache.h"

#include <elf.h>
#include <stdlib.h>

#define CACHE_KIND "cubins"

typedef struct {
    uint64_t kind, size;
} SourceHeader;

static Elf64_Ehdr header_of(const void *file)
{
    Elf64_Ehdr header;

    memcpy(&header, file, sizeof header);
    return header;
}

static uint64_t end_of_tables(const Elf64_Ehdr *header)
{
    return MAX(header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize,
               header->e_phoff + (uint64_t)header->e_phnum * header->e_phentsize);
}

bool is_cubin(Slice bytes)
{
    if (bytes.length < sizeof(Elf64_Ehdr) || memcmp(bytes.start, ELFMAG, SELFMAG) != 0)
        return false;
    Elf64_Ehdr header = header_of(bytes.start);
    return header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == EM_CUDA &&
           end_of_tables(&header) <= bytes.length;
}

bool is_ptx(Slice bytes)
{
    return memmem(bytes.start, strnlen(bytes.start, bytes.length), ".version", strlen(".version"));
}

/* NVIDIA's tools put the tables after the sections. */
Slice cubin_bytes(const void *cubin)
{
    Elf64_Ehdr header = header_of(cubin);

    return (Slice){cubin, end_of_tables(&header)};
}

static CacheKey key_of(Slice cubin)
{
    CacheKey key = {0};

    cache_key_add(&key, cubin);
    return key;
}

bool sources_begin(CubinSources *sources)
{
    return (sources->out = open_memstream(&sources->written.bytes, &sources->written.size));
}

void sources_add(CubinSources *sources, CubinSourceKind kind, Slice bytes)
{
    fwrite(&(SourceHeader){kind, bytes.length}, sizeof(SourceHeader), 1, sources->out);
    fwrite(bytes.start, 1, bytes.length, sources->out);
    fputc('\0', sources->out);
}

static void add_sources_of(CubinSources *sources, Slice cubin)
{
    CubinSource source;
    Blob list;

    if (!sources_load(cubin, &list)) {
        sources_add(sources, SOURCE_MISSING,
                    slice_of("it was linked from another cubin, which was not made under Heddle"));
        return;
    }
    for (Slice rest = blob_slice(list); sources_next(&rest, &source);)
        if (source.kind != SOURCE_TARGET)
            sources_add(sources, source.kind, source.bytes);
    free(list.bytes);
}

void sources_add_input(CubinSources *sources, Slice input)
{
    if (is_cubin(input))
        add_sources_of(sources, cubin_bytes(input.start));
    else if (is_ptx(input))
        sources_add(sources, SOURCE_PTX, (Slice){input.start, strnlen(input.start, input.length)});
    else
        sources_add(sources, SOURCE_BINARY, input);
}

void sources_end(CubinSources *sources, const void *cubin)
{
    if (!(ferror(sources->out) | fclose(sources->out)))
        cache_store(CACHE_KIND, key_of(cubin_bytes(cubin)), blob_slice(sources->written));
    free(sources->written.bytes);
}

bool sources_load(Slice cubin, Blob *list)
{
    return cache_load(CACHE_KIND, key_of(cubin), list);
}

bool sources_next(Slice *rest, CubinSource *source)
{
    SourceHeader header;

    if (rest->length <= sizeof header)
        return false;
    memcpy(&header, rest->start, sizeof header);
    if (header.size >= rest->length - sizeof header)
        return false;
    *source = (CubinSource){header.kind, {rest->start + sizeof header, header.size}};
    rest->start += sizeof header + header.size + 1;
    rest->length -= sizeof header + header.size + 1;
    return true;
}
