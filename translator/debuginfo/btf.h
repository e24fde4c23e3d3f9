/* BTF.  libbpf parses it once, when an object's pack is made.  Later runs read the pack in place,
 * through an index of names: libbpf would copy and walk all of it each time, and it searches for a
 * name from the start.  Private to this folder. */
#ifndef DEBUGINFO_BTF_H
#define DEBUGINFO_BTF_H

#include "translator/debuginfo/type_reader.h"

struct btf_blob {
	const void *data;
	size_t size;
};

/* Adds BTF and its index to a pack.  False if it is damaged.  `kernel` is the BTF that a module's
 * continues, else NULL. */
bool btf_write(struct pack_writer *writer, struct btf_blob blob, struct btf_index *kernel);

/* The same for a module that continues its own summary of the kernel's types, .BTF.base. */
bool btf_write_with_summary(struct pack_writer *writer, struct btf_blob blob,
			    struct btf_blob summary);

/* NULL if the object's pack has no BTF. */
struct btf_index *btf_open(struct object *o, struct btf_index *base);

/* These look only in the object's own BTF, not in its base. */
const struct dbg_type *btf_find_type(struct btf_index *btf, const char *name, enum type_tag tag);
bool btf_find_enumerator(struct btf_index *btf, const char *name, int64_t *value);
void btf_type_names(struct btf_index *btf, text_list *out);
uint32_t btf_id_of(const struct btf_index *btf, const char *name, int kind);
bool btf_has_function(const struct btf_index *btf, const char *name);
const struct dbg_type *btf_find_function(struct btf_index *btf, const char *name);
const struct dbg_type *btf_find_variable(struct btf_index *btf, const char *name);

#endif
