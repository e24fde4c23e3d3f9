/* Recognises what was written for bpftrace, and shows it in our language. */
#ifndef COMMANDS_STAP_BPFTRACE_H
#define COMMANDS_STAP_BPFTRACE_H

#include "commands/stap/options.h"

/* Complains and returns false if the script, or the point of -l, is bpftrace's. */
bool refuse_bpftrace(const struct options *o);

#endif
