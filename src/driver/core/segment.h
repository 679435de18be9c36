/* Bytes that can be mapped at several addresses, and in other processes. A segment is a file in
 * memory: a header, the bytes, and as many again for a checker's shadow of them. */
#pragma once

#include "driver/core/machine.h"

typedef enum { SEGMENT_BUFFER, SEGMENT_PHYSICAL, SEGMENT_POOL, SEGMENT_EVENT } SegmentKind;

typedef struct {
    uint64_t magic, id, size;
    SegmentKind kind;
    Mode mode;
    int card; /* see Machine */
    union {
        uint64_t pool_id; /* of a buffer; zero for none */
        CUmemAllocationProp physical;
        CUmemPoolProps pool;
        struct {
            _Atomic uint32_t recorded, completed;
            _Atomic int recorder; /* the process */
        } event;
    };
} SegmentHeader;

typedef struct {
    SegmentHeader *header;
    uint8_t *bytes, *shadow;
    int file; /* -1 for one that stays in this process */
    _Atomic unsigned holders;
    bool is_foreign; /* it was imported */
} Segment;

/* What the program hands to another process, in the 64 bytes that CUDA gives a handle. */
typedef struct {
    uint64_t id;
    int process, file;
} Ticket;

/* These three give it one holder. */
CUresult segment_create(SegmentKind kind, size_t size, bool may_be_exported, Segment **made);
/* The file stays the caller's. */
CUresult segment_import(int file, SegmentKind kind, Segment **made);
/* It counts among the segment's guests until it is let go. */
CUresult segment_redeem(Ticket ticket, SegmentKind kind, Segment **made);
void segment_let_go(Segment *segment);

void segment_write_ticket(const Segment *segment, void *handle);
Ticket ticket_in(const void *handle);
/* Gives a descriptor for the program to close. */
CUresult segment_export(const Segment *segment, int *file);
bool segment_has_guests(const Segment *segment);
/* This process's number for its card. Fails if that is hidden from it. */
CUresult segment_device(const Segment *segment, int *device);
