#include "exports/libraries.h"

#include "base/file.h"

#include <ctype.h>
#include <fnmatch.h>

const VendorLibrary vendor_libraries[] = {
#define STAND_IN(name, title, prefix, ...) {LIBRARY_STAND_IN, #name, title, prefix, "-l" #name},
#define COMPILER(...) {LIBRARY_COMPILER, __VA_ARGS__},
#define NEEDS_CARD(...) {LIBRARY_NEEDS_CARD, __VA_ARGS__},
#include "exports/libraries.def"
    {0}};

const VendorLibrary *vendor_library_of(const char *path)
{
    for (const VendorLibrary *library = vendor_libraries; library->name; library++)
        if (fnmatch(phrase("lib%s.*", library->name).text, path_name(path), 0) == 0)
            return library;
    return NULL;
}

/* One prefix may start another, as cuBLAS's does cuBLASLt's. */
const VendorLibrary *vendor_library_defining(const char *symbol)
{
    const VendorLibrary *best = NULL;

    for (const VendorLibrary *library = vendor_libraries; library->name; library++) {
        size_t length = strlen(library->prefix);
        if (starts_with(symbol, library->prefix) && isupper((unsigned char)symbol[length]) &&
            (!best || length > strlen(best->prefix)))
            best = library;
    }
    return best;
}

Phrase stand_in_titles(void)
{
    Phrase titles = {""};

    for (const VendorLibrary *library = vendor_libraries; library->name; library++)
        if (library->fate == LIBRARY_STAND_IN)
            titles = phrase("%s%s%s", titles.text, titles.text[0] ? ", " : "", library->title);
    return titles;
}
