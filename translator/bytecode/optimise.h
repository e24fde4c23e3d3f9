/* Makes plain code shorter and quicker.  The kernel compiles BPF one instruction at a time, so all
 * that is to be gained must be gained here. */
#ifndef BYTECODE_OPTIMISE_H
#define BYTECODE_OPTIMISE_H

#include "translator/bytecode/image.h"

/* The function, and before it all that it calls.  The image is finished. */
void optimise(struct image *image, struct code_function *f);

/* fold.c: does at once what can be done before the run, and drops what has no use. */
void simplify_code(struct image *image, struct code_function *f);

#endif
