/* Showing any bytes as a C literal would. */
#ifndef STP_FUNCTIONS_QUOTE_H
#define STP_FUNCTIONS_QUOTE_H

#include "stp_context.h"

/* text_strn(): the result has at most `most` bytes, or a whole string's if that is below 1.  A
 * quoted one that had to be cut ends with `"...`.  Context: any. */
const char *stp_text_strn(struct stp_context *c, char *out, const char *text, s64 most, s64 quoted);

#endif
