/* Values that DWARF gives as what a register held when the function was entered. */
#include "translator/values/place.h"

struct expr *build_entry_value(struct lowering *l, int64_t slot, const struct place *owner)
{
	(void)slot;
	return unit_invalid(l->u, owner->span,
			    "%s is no longer held here; read it at the function's entry",
			    owner->name);
}
