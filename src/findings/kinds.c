#include "findings/kinds.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

enum { ALWAYS, CHECKED };

const KindInfo finding_kinds[KIND_COUNT] = {
#define KIND(name, spelling, when, checker, summary) {spelling, summary, when == CHECKED},
#include "findings/kinds.def"
#undef KIND
};

KindSet kinds_matching(const char *pattern)
{
    KindSet kinds = 0;

    for (FindingKind kind = 0; kind < KIND_COUNT; kind++)
        if (fnmatch(pattern, finding_kinds[kind].spelling, FNM_CASEFOLD) == 0)
            kinds |= kind_bit(kind);
    return kinds;
}

/* Empty unless there is such a kind, and it can be skipped. */
static KindSet skippable_named(const char *word, size_t length)
{
    for (FindingKind kind = 0; kind < KIND_COUNT; kind++) {
        const KindInfo *info = &finding_kinds[kind];
        if (info->can_skip && strlen(info->spelling) == length &&
            strncasecmp(word, info->spelling, length) == 0)
            return kind_bit(kind);
    }
    return 0;
}

static Phrase list_skippable(void)
{
    Phrase list = {""};

    for (const KindInfo *info = finding_kinds; info < finding_kinds + KIND_COUNT; info++)
        if (info->can_skip)
            list = phrase("%s%s%s", list.text, list.text[0] ? ", " : "", info->spelling);
    return list;
}

bool kinds_to_skip(const char *list, KindSet *kinds, Error *error)
{
    *kinds = 0;
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ", ");
        KindSet named = skippable_named(list, length);
        if (!named)
            return fail(error, "`%.*s` is not a checker; they are %s", (int)length, list,
                        list_skippable().text);
        *kinds |= named;
        list += length;
    }
    return true;
}
