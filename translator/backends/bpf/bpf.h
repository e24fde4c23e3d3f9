/* The BPF back end. */
#ifndef BACKENDS_BPF_BPF_H
#define BACKENDS_BPF_BPF_H

#include "translator/unit/unit.h"

/* After pass 2: reports each thing in the script that BPF cannot do, and returns whether there is
 * none.  `remedy` says how to run it as a module. */
bool bpf_accepts(struct unit *u, const char *remedy);

/* After pass 3: appends the object of common/formats/bpf_object.h, or reports why it cannot. */
bool bpf_write_object(struct unit *u, const char *remedy, struct buffer *out);

/* Complains, in one line, of a kernel whose BPF can run no script. */
bool bpf_suits_kernel(struct unit *u);

#endif
