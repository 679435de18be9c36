/* How `heddle debug` talks with the debugger inside each of the program's processes: JSON objects,
 * on a channel of its own. The process always speaks first, with an `event`, and the command
 * answers.
 *
 * breakpoints  The answer has the `breakpoints`: each has a `number`, and a `file` and `line`, a
 *              `function` or an expression to `watch`; and perhaps a `condition`.
 * placed       Breakpoint `number` has met its code, on `line`.
 * expired      Watchpoint `number` has gone out of scope.
 * stopped      It has a `reason`, a `text`, and the `focus` if a thread is running.
 * replied      To the last request, with an `error` or the request's own members.
 *
 * The answer to the last two is a request: what to `do`, for a `block`, `thread` and `frame`. A
 * reply that says `resumed` ends the talk until the next stop. */
#pragma once

/* As the Debug Adapter Protocol spells them. */
#define REASON_BREAKPOINT "breakpoint"
#define REASON_WATCH "data breakpoint"
#define REASON_FINDING "exception"
#define REASON_STEP "step"
#define REASON_PAUSE "pause"
