/* NVIDIA's libraries, as libraries.def lists them. */
#pragma once

#include "base/text.h"

typedef enum { LIBRARY_STAND_IN, LIBRARY_COMPILER, LIBRARY_NEEDS_CARD } LibraryFate;

typedef struct {
    LibraryFate fate;
    const char *name, *title, *prefix;
    const char *link; /* may be null */
} VendorLibrary;

/* The list ends with one that has no name. */
extern const VendorLibrary vendor_libraries[];

/* These give null if it is none of them. */
const VendorLibrary *vendor_library_of(const char *path);
const VendorLibrary *vendor_library_defining(const char *symbol);

/* Whether a program that calls it cannot run on the virtual GPU. */
static inline bool library_needs_card(const VendorLibrary *library)
{
    return library && library->fate == LIBRARY_NEEDS_CARD;
}

/* "the CUDA driver, the CUDA runtime, ...". */
Phrase stand_in_titles(void);
