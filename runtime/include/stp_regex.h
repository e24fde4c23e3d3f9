/* Matching against a regular expression that the translator has compiled. */
#ifndef STP_REGEX_H
#define STP_REGEX_H

#include "stp_context.h"

/* Context: a handler, in a module that uses the part "regex".  Returns 1 for a match.  With
 * `capture`, it also keeps the groups for matched() and ngroups() until the hit ends. */
s64 stp_regex_match(struct stp_context *c, const u32 *program, const char *text, int capture);

#endif
