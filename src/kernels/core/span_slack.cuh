// This file is C too, so that the host can leave the room.
#pragma once

// A Span's copy in shared memory needs this many more bytes than it holds.
enum { SPAN_SLACK = 32 };
