/* module_size(): tapsets/session.stp. */
#include <linux/module.h>

#include "compat/compat.h"
#include "core/buffers.h"
#include "core/session.h"
#include "stp_operations.h"

static u64 image_size(bool of_code)
{
#ifdef HAVE_MODULE_MEMORY
	u64 size = 0;

	for_class_mod_mem_type(type, core) size +=
		(type == MOD_TEXT) == of_code ? THIS_MODULE->mem[type].size : 0;
	return size;
#else
	const struct module_layout *core = &THIS_MODULE->core_layout;

	return of_code ? core->text_size : core->size - core->text_size;
#endif
}

STP_OPERATION(const char *, stp_own_size, struct stp_context *c, char *out)
{
	u64 contexts = (u64)(c->error_text - (char *)c) * num_possible_cpus();

	snprintf(out, stp_module.limits.string_size,
		 "%lludata/%llutext/%lluctx/%llunet/%llualloc kb", image_size(false) >> 10,
		 image_size(true) >> 10, contexts >> 10,
		 (u64)stp_buffer_size * num_online_cpus() >> 10,
		 (READ_ONCE(stp_memory_used) - contexts) >> 10);
	return out;
}
