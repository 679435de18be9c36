#include "base/text.h"

#include "base/template_name.h"

#include <ctype.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

Phrase phrase(const char *format, ...)
{
    Phrase result;
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof result.text) {
        char *cut = result.text + sizeof result.text - sizeof "...";
        while (cut > result.text && (*cut & 0xc0) == 0x80) /* inside a UTF-8 character */
            cut--;
        memcpy(cut, "...", sizeof "...");
    }
    return result;
}

Phrase grouped(uint64_t number)
{
    Phrase digits = phrase("%" PRIu64, number), result = {0};
    size_t length = strlen(digits.text);
    char *out = result.text;

    for (size_t i = 0; i < length; i++) {
        if (length > 4 && i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits.text[i];
    }
    return result;
}

Phrase counted(uint64_t number, const char *noun)
{
    const char *ending = ends_with(noun, "s") || ends_with(noun, "ch") ? "es" : "s";

    return phrase("%s %s%s", grouped(number).text, noun, number == 1 ? "" : ending);
}

/* The demangler refuses a symbol of over a kilobyte, to spare the stack, and CUTLASS's are longer.
 * It is then given only what comes before the first template arguments. */
static Phrase without_template_arguments(const char *symbol)
{
    bool is_nested = starts_with(symbol, "_ZN");
    char *at = (char *)symbol + (starts_with(symbol, "_Z") ? strlen("_Z") + is_nested : 0);

    for (size_t length; *at > '0' && *at <= '9'; at += strnlen(at, length))
        length = strtoul(at, &at, 10);
    Phrase head = phrase("%.*s%s", (int)(at - symbol), symbol, is_nested ? "E" : "");
    char *name = *at == 'I' ? cplus_demangle_v3(head.text, DMGL_NO_OPTS) : NULL;
    Phrase result = name ? phrase("%s<...>", name) : phrase("%s", symbol);

    free(name);
    return result;
}

Phrase demangled(const char *symbol)
{
    char *name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    Phrase result = name ? phrase("%s", name) : without_template_arguments(symbol);

    free(name);
    return result;
}

Phrase demangled_leaf(const char *symbol)
{
    char *name = cplus_demangle_v3(symbol, DMGL_NO_OPTS);
    const char *colon = name ? strrchr(name, ':') : NULL;
    Phrase result = phrase("%s", colon ? colon + 1 : name ? name : symbol);

    free(name);
    return result;
}

/* The length of the UTF-8 sequence that starts here, or zero if it is a control or is malformed. */
static size_t printable_bytes(const unsigned char *at)
{
    size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc2 ? 2 : 1;

    for (size_t i = 1; i < length; i++)
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    if (length == 1)
        return (*at >= ' ' && *at < 0x7f) || *at == '\n' || *at == '\t';
    return at[0] == 0xc2 && at[1] < 0xa0 ? 0 : length;
}

void print_plain(FILE *out, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    flockfile(out);
    for (const unsigned char *at = (unsigned char *)text, *end; *at; at = end + (*end != '\0')) {
        for (end = at; printable_bytes(end);)
            end += printable_bytes(end);
        fwrite(at, 1, end - at, out);
        if (*end && !(end[0] == '\r' && end[1] == '\n'))
            fprintf(out, "\\x%02x", *end);
    }
    funlockfile(out);
    free(text);
}

void print_shell_word(FILE *out, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,/:@%";

    if (*word && !word[strspn(word, plain)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        *word == '\'' ? fputs("'\\''", out) : fputc(*word, out);
    fputc('\'', out);
}

/* By at most this many letters added, dropped, changed or swapped. */
static bool is_within_edits(const char *a, const char *b, int edits)
{
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
        a++, b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    return edits-- > 0 && (is_within_edits(a + 1, b, edits) || is_within_edits(a, b + 1, edits) ||
                           is_within_edits(a + 1, b + 1, edits) ||
                           (a[1] == b[0] && a[0] == b[1] && is_within_edits(a + 2, b + 2, edits)));
}

bool is_near_spelling(const char *typed, const char *meant)
{
    typed += strspn(typed, "-");
    meant += strspn(meant, "-");
    return is_within_edits(typed, meant, strlen(meant) > 6 ? 2 : 1) ||
           (strlen(typed) >= 3 && (starts_with(meant, typed) || ends_with(typed, meant)));
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

Phrase brief_name(const char *name)
{
    enum { LONGEST = 80 };

    return shortened(name, LONGEST);
}

const char *past_byte_order_mark(const char *text)
{
    static const char mark[] = "\xef\xbb\xbf";

    return starts_with(text, mark) ? text + strlen(mark) : text;
}
