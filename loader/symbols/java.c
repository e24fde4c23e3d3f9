/* Whether an object is HotSpot, and where it describes its frames. */
#include "common/elf/elf_symbols.h"
#include "common/elf/hotspot.h"
#include "loader/symbols/object.h"

bool read_java(struct object *object, struct stp_interpreter *table)
{
#define FACT(name, type, member) { type, member },
	static const struct hotspot_fact wanted[] = { STP_JAVA_STACK_FACTS(FACT) };

	if (!elf_exported(object->elf, "gHotSpotVMStructs").st_value)
		return false;
	if (gelf_getclass(object->elf) == ELFCLASS64 &&
	    hotspot_places(object->elf, wanted, ARRAY_SIZE(wanted), table->java))
		return true;
	object->complaint = "is not laid out as 64-bit HotSpot 17 and 21 are, so its stacks show "
			    "only native frames";
	return false;
}
