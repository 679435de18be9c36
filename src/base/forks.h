#pragma once

/* Takes a lock over each fork(), so that the child finds what it guards whole. Those that are named
 * later are taken first. */
void hold_over_forks(void (*take)(void), void (*release)(void));
