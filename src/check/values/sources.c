#include "check/values/sources.h"

#include "base/map.h"
#include "check/checkers.h"
#include "check/common/describe.h"
#include "check/common/shadow.h"
#include "check/values/findings.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct Record {
    Mark mark;
    Provenance provenance;
    uint64_t launch; /* whose thread is the example */
    bool is_open;    /* that launch is still running */
    bool is_kept;    /* global memory has held one of its values */
    enum { UNUSED, STORED, CLEARED, REPORTED, EXCUSED } state;
    Finding finding; /* once it is stored or reported */
    struct Record *next_open;
} Record;

typedef struct Unread {
    Record *record;
    struct Unread *next;
} Unread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena arena;
static Map by_place, by_mark;
static Record *_Atomic open_records;

const void *source_key(SourceKind kind, const Allocation *allocation)
{
    static const char kinds[SOURCE_DIVISION + 1];

    if (allocation && (allocation->made_at || allocation->made_in_kernel))
        return allocation->made_at ? (const void *)allocation->made_at : allocation->made_in_kernel;
    return &kinds[kind];
}

static Record *record_of(Mark mark)
{
    Mark plain = mark >> MARK_SOURCE_SHIFT << MARK_SOURCE_SHIFT;
    Record **found = (Record **)map_get(&by_mark, KEY_OF(plain));

    return found ? *found : NULL;
}

static Record *obtain_record(const Source *source, const HostStack *call)
{
    const void *key[] = {source->site, call, source_key(source->kind, source->allocation)};
    Record *record = map_obtain(&arena, &by_place, KEY_OF(key), sizeof *record, NULL);
    Mark mark = (Mark)(by_mark.count + 1) << MARK_SOURCE_SHIFT;

    if (!record || record->mark)
        return record;
    Record **entry = (Record **)map_obtain(&arena, &by_mark, KEY_OF(mark), sizeof *entry, NULL);
    if (!entry)
        return NULL;
    record->mark = mark;
    return *entry = record;
}

/* The example is the first thread of the latest launch that may have made the value in hand. */
static bool is_better_example(const Record *record, const Source *source)
{
    const Source *known = &record->provenance.source;

    if (record->launch != source->launch->serial)
        return !record->launch || (!record->is_open && !record->is_kept && record->state == UNUSED);
    return source->block < known->block ||
           (source->block == known->block && source->thread < known->thread);
}

static void take_example(Record *record, const Source *source)
{
    record->provenance = provenance_of(source);
    record->launch = source->launch->serial;
    if (!record->is_open) {
        record->is_open = true;
        record->next_open = open_records;
        open_records = record;
    }
}

static bool may_be_padding(const Source *source)
{
    return source->allocation && source->allocation->serial == source->place.object.serial &&
           source->allocation->usable && is_mostly_defined(source->allocation);
}

Mark source_mark(const Source *source)
{
    Location call = source->launch ? (Location){0} : origin_location("call", source->origin);

    pthread_mutex_lock(&lock);
    Record *record = obtain_record(source, source->launch ? source->launch->origin.at : call.stack);
    if (record && source->launch && is_better_example(record, source))
        take_example(record, source);
    if (record && !source->launch && !record->is_kept) {
        record->provenance = provenance_of(source);
        record->provenance.base.locations[0] = call;
        record->provenance.may_be_padding = may_be_padding(source);
        record->is_kept = true;
    }
    pthread_mutex_unlock(&lock);
    if (!record)
        checkers_lack_memory();
    return record ? record->mark : 0;
}

static void close_record(Record *record, const LaunchInfo *launch)
{
    Finding *base = &record->provenance.base;

    record->is_open = false;
    record->provenance.may_be_padding = may_be_padding(&record->provenance.source);
    if (launch->origin.is_librarys)
        base->locations[0] = origin_location("call", &launch->origin);
    else
        base->locations[MAX_LOCATIONS - 1] = origin_location("launch", &launch->origin);
    /* A faulty load gives zero, which the program was never meant to divide by. */
    if (record->state == EXCUSED || record->state == UNUSED)
        record->state = launch->fault_count && base->kind == KIND_ARITHMETIC ? EXCUSED : UNUSED;
}

void sources_end_launch(const LaunchInfo *launch)
{
    if (!open_records)
        return;
    pthread_mutex_lock(&lock);
    Record *others = NULL;
    for (Record *record = open_records, *next; record; record = next) {
        next = record->next_open;
        if (record->launch == launch->serial) {
            close_record(record, launch);
        } else {
            record->next_open = others;
            others = record;
        }
    }
    open_records = others;
    pthread_mutex_unlock(&lock);
}

static void add_to_finding(Record *record, uint64_t count)
{
    uint64_t before = record->finding.count;

    record->finding.count = count;
    report_finding(&record->finding);
    record->finding.count += before;
}

static void start_finding(Record *record, Finding finding)
{
    record->finding = finding;
    report_finding(&finding);
}

/* One source is one finding, whatever else it goes on to spoil. */
void report_use(const ValueUse *use)
{
    pthread_mutex_lock(&lock);
    Record *record = record_of(use->mark);
    if (record && record->state != EXCUSED) {
        Finding finding = finding_of_use(&record->provenance, use);
        if (record->state == REPORTED && finding.is_warning >= record->finding.is_warning) {
            add_to_finding(record, use->count);
        } else {
            if (record->state == STORED || record->state == REPORTED)
                report_retract(&record->finding);
            start_finding(record, finding);
            record->state = REPORTED;
        }
    }
    pthread_mutex_unlock(&lock);
}

static void await_reader(ValueShadow *shadow, Record *record)
{
    for (const Unread *known = shadow->unread; known; known = known->next)
        if (known->record == record)
            return;
    Unread *unread = malloc(sizeof *unread);
    if (!unread) {
        checkers_lack_memory();
        return;
    }
    *unread = (Unread){record, shadow->unread};
    shadow->unread = unread;
}

void report_stored(const ValueUse *use, ValueShadow *shadow)
{
    pthread_mutex_lock(&lock);
    Record *record = record_of(use->mark);
    if (record)
        record->is_kept = true;
    if (record && is_result(use->mark) && (record->state == UNUSED || record->state == STORED)) {
        if (record->state == UNUSED) {
            Finding finding = finding_of_use(&record->provenance, use);
            finding.is_provisional = true;
            start_finding(record, finding);
        } else {
            add_to_finding(record, use->count);
        }
        record->state = STORED;
        await_reader(shadow, record);
    }
    pthread_mutex_unlock(&lock);
}

static void excuse_stored(Record *record)
{
    report_retract(&record->finding);
    record->state = CLEARED;
    if (record->finding.kind == KIND_UNINITIALIZED && !record->provenance.may_be_padding) {
        record->finding.is_warning = true;
        report_finding(&record->finding);
        record->state = REPORTED;
    }
}

static void drop_unread(ValueShadow *shadow, bool retracts)
{
    if (!shadow || !shadow->unread)
        return;
    pthread_mutex_lock(&lock);
    for (Unread *unread; (unread = shadow->unread); free(unread)) {
        shadow->unread = unread->next;
        if (retracts && unread->record->state == STORED)
            excuse_stored(unread->record);
    }
    pthread_mutex_unlock(&lock);
}

void retract_stored(ValueShadow *shadow)
{
    drop_unread(shadow, true);
}

void forget_stored(ValueShadow *shadow)
{
    drop_unread(shadow, false);
}
