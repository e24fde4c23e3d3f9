/* The C back end, which makes kernel modules. */
#ifndef BACKENDS_C_C_H
#define BACKENDS_C_C_H

#include "translator/ir/ir.h"

/* Appends C that includes only "stp_script.h", unless the program has embedded C. */
void c_print_program(struct arena *arena, const struct ir_program *program, struct buffer *out);

#endif
