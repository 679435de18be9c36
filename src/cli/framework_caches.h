/* What is built or tuned under Heddle must not reach a later run on a card, nor the other way
 * round. These set variables for the program, and src/hooks does the rest. */
#pragma once

void framework_caches_set_apart(void);
/* Those of pip and its like, which keep what they have built. */
void package_caches_set_apart(void);
