/* BTF, read in place from an object's pack.  Private to this folder. */
#ifndef DEBUGINFO_BTF_H
#define DEBUGINFO_BTF_H

#include "translator/debuginfo/type_reader.h"

/* Checks a blob of BTF and appends it.  False if it is damaged.  A module's continues the
 * kernel's, or else a blob that was added before it. */
bool btf_add(struct pack_writer *writer, const void *data, size_t size);

/* Indexes what was added.  `base` is the kernel's BTF if this continues it, else NULL. */
bool btf_finish(struct pack_writer *writer, const struct btf *base);

/* NULL if the object's pack has no BTF. */
struct btf *btf_open(struct object *o, struct btf *base);

/* These look only in the object's own BTF, not in its base. */
const struct dbg_type *btf_find_type(struct btf *btf, const char *name, enum type_tag tag);
bool btf_find_enumerator(struct btf *btf, const char *name, int64_t *value);
void btf_type_names(struct btf *btf, text_list *out);
bool btf_has_function(const struct btf *btf, const char *name);
const struct dbg_type *btf_find_function(struct btf *btf, const char *name);
const struct dbg_type *btf_find_variable(struct btf *btf, const char *name);

#endif
