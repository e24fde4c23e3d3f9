/* Whether an object is V8, and where it keeps names.  Node exports a constant for each such fact,
 * for debuggers. */
#include "common/elf/elf_data.h"
#include "common/elf/elf_symbols.h"
#include "loader/symbols/object.h"

/* Those of Node 18 and 24.  Not all that the runtime relies on has a constant. */
#define OLDEST 10
#define NEWEST 13

static uint16_t constant(const struct object *object, const char *glob, bool *has_all)
{
	uint64_t address = elf_exported(object->elf, glob).st_value;

	*has_all &= address != 0;
	return address ? elf_number_at(object->elf, address, sizeof(uint16_t)) : 0;
}

bool read_v8(struct object *object, struct stp_interpreter *table)
{
	bool known = true;
	unsigned word = constant(object, "v8dbg_SystemPointerSize", &known);

	if (!known)
		return false;
	unsigned version = constant(object, "_ZN2v88internal7Version6major_E", &known);

	table->v8 = (struct stp_v8_layout){
		constant(object, "v8dbg_class_JSFunction__shared__*", &known),
		constant(object, "v8dbg_class_SharedFunctionInfo__name_or_scope_info__*", &known),
		constant(object, "v8dbg_class_SharedFunctionInfo__script_*", &known),
		constant(object, "v8dbg_scopeinfo_idx_first_vars", &known),
		constant(object, "v8dbg_class_Script__name__*", &known),
		constant(object, "v8dbg_type_JSFunction__*", &known),
		constant(object, "v8dbg_type_SharedFunctionInfo__*", &known),
		constant(object, "v8dbg_type_ScopeInfo__*", &known),
		constant(object, "v8dbg_type_Script__*", &known),
	};
	if (constant(object, "v8dbg_TaggedSize", &known) == word && word == sizeof(uint64_t) &&
	    known && version >= OLDEST && version <= NEWEST)
		return true;
	object->complaint = "is not a usual 64-bit build of Node 18 to 24, so its functions have "
			    "names only if it is started with --perf-prof";
	return false;
}
