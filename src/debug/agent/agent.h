/* What the files of this folder share. All of it needs the lock, which a stop keeps, so that no
 * other thread starts a launch or a copy meanwhile. */
#pragma once

#include "base/channel.h"
#include "debug/common/protocol.h"
#include "debug/values/value.h"
#include "findings/finding.h"
#include "findings/json_values.h"

/* A launch that the user can step through: a real one, or a rerun that looks for a finding. */
typedef struct {
    Run run;
    const LaunchInfo *live;
    NumberSet kernel_breakpoints; /* that it has hit */
    NumberSet faults;             /* that it has met, by their sites and kinds */
    VECTOR(Finding) early_findings;
    struct Quest *quest; /* of a rerun, until it gets there */
} Debugged;

typedef struct {
    const char *reason;
    Phrase text;
    int breakpoint;
    Work *work;
    Slot *slot; /* null if no thread is running */
    uint32_t thread;
    unsigned hidden; /* inlined calls that the thread has come to, but is not yet shown to be in */
    bool is_before_step; /* and not in the middle of one, or after it */
    const json_t *finding;
    const HostStack *host; /* if the host's own call has caused it */
} Stop;

/* link.c */

extern Board *debugger_board;

bool link_open(void);
void debugger_lock(void);
void debugger_unlock(void);
/* Takes over the message, which may be null. The caller frees the answer. */
json_t *tell_command(const char *event, json_t *message);

/* breakpoints.c */

/* Fetches the list if it has changed. */
void breakpoints_update(void);
bool has_no_breakpoints(void);
bool may_break_in(const Kernel *kernel);
bool may_break_in_cluster(Run *run, uint64_t cluster);
/* These that return a truth fill the stop if it is true. */
bool hits_breakpoint(Slot *slot, const Trace *step, Stop *stop);
/* The line if a thread can stop on it; or else the next such line of its function; or null. */
const Level *find_line(const KernelCode *code, const char *file, int line);

/* watches.c */

void watches_update(const json_t *breakpoints);
bool has_watches(void);
/* Whether any may be changed by a block other than its own. */
bool watches_any_block(void);
/* Ties one to what its expression means here. Returns whether it ends with its thread or its
 * block. It works inside arena_try(). */
bool watch_bind(const Viewpoint *view, int number);
/* Returns whether the launch may change any. */
bool watches_begin_launch(Work *work);
void watches_note_access(Slot *slot, const Access *access);
bool changes_watched(Slot *slot, const Trace *step, Stop *stop);
void watches_end_block(const Slot *slot);

/* course.c */

typedef enum { GO_ON, GO_NEXT, GO_STEP, GO_OUT, GO_UNTIL, GO_TO_END, GO_TO_ANY } Pace;

/* Where the program is to stop next, breakpoints apart. */
typedef struct {
    Pace pace;
    const Run *run; /* null for whichever comes next */
    Slot *slot;
    uint32_t thread;
    Frame from;
    const Level *goal;   /* for GO_UNTIL */
    bool catches_up;     /* so breakpoints do not count */
    bool stops_at_waits; /* so that no other warp has to run */
    bool shows_libraries;
    Phrase note;
} Course;

extern Course course;

void course_set(Course chosen);
/* While a thread is being stepped, only its own warp stops at breakpoints. */
bool course_heeds(const Slot *slot, uint32_t warp);
bool course_arrives(Slot *slot, const Trace *step, Stop *stop);
void course_after_step(Slot *slot, const Trace *step);

/* stop.c */

/* Answers the command's requests until one resumes the program. */
void stop_and_talk(Stop *stop);

/* The rest of stop.c, and questions.c, threads.c and resume.c, work inside arena_try(). */

typedef struct {
    Stop *stop;
    const json_t *message;
    Viewpoint view;
    Frames frames; /* of the focus */
    json_t *reply;
    bool stops_again; /* the reply says that it has resumed, but nothing need run */
} Request;

/* Gives the request's view a thread, and a frame by its number; or for -1 the user's innermost. */
void focus_on(Request *request, Slot *slot, uint32_t thread, json_int_t frame);
json_t *focus_value(const Request *request);
json_t *frame_value(const Frame *frame);
void need_thread(const Request *request);

void answer_print(Request *request);
void answer_variables(Request *request);
void answer_lanes(Request *request);
void answer_why(Request *request);
void answer_watch(Request *request);
void answer_frames(Request *request);
void answer_threads(Request *request);
void answer_thread(Request *request);
void answer_resume(Request *request);
/* Sets the course, and says so in the reply. */
void resume_on(Request *request, Course chosen);

/* debugger.c */

extern const RunHooks debugged_hooks;
void debugged_release(Debugged *debugged);

/* findings.c */

void stop_at_findings(const json_t *findings);
void stop_at_fault(Slot *slot, const Fault *fault);
/* For a rerun that has yet to reach its finding. */
void pursue_quest(Slot *slot, const Trace *step);
/* Has the launch's findings shown, and stops at them; and at an assertion or a trap. */
void show_findings_of(Work *work, const LaunchInfo *live, const NumberSet *faults_met);
