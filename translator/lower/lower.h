/* Pass 3 starts here.  In: an elaborated unit.  Out: its intermediate form. */
#ifndef LOWER_LOWER_H
#define LOWER_LOWER_H

#include "translator/ir/ir.h"
#include "translator/unit/unit.h"

struct ir_program *unit_lower(struct unit *u);

#endif
