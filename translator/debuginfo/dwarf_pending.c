#include "translator/debuginfo/sites.h"
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool dwarf_attach(struct object *o, bool needed)
{
	o->no_dwarf = "DWARF is not read yet";
	return false;
}
struct elf_file *dwarf_file(struct object *o)
{
	return NULL;
}
void dwarf_copy_ranks(struct object *o, const char *glob, size_t *first, size_t *end)
{
	*first = *end = 0;
}
struct function_copy dwarf_copy_by_rank(struct object *o, size_t rank)
{
	return (struct function_copy){ 0 };
}
bool dwarf_copy_entered_at(struct object *o, uint64_t address, struct function_copy *out)
{
	return false;
}
const struct dbg_type *dwarf_find_type(struct object *o, const char *name, enum type_tag tag)
{
	return NULL;
}
const struct dbg_type *dwarf_unit_type(const struct dbg_site *site, const char *name,
				       enum type_tag tag)
{
	return NULL;
}
void dwarf_type_names(struct object *o, text_list *out)
{
}
bool dwarf_find_enumerator(struct object *o, const char *name, int64_t *value)
{
	return false;
}
bool dwarf_site_variables(const struct dbg_site *site, dbg_variable_list *out)
{
	return false;
}
const struct dbg_type *dwarf_result_type(const struct dbg_site *site)
{
	return NULL;
}
const struct dbg_term *dwarf_frame_address(const struct dbg_site *site)
{
	return NULL;
}
const struct dbg_variable *dwarf_unit_variable(const struct dbg_site *site, const char *name)
{
	return NULL;
}
const struct dbg_variable *dwarf_find_global(struct object *o, const char *name, const char *file)
{
	return NULL;
}
uint64_t dwarf_past_prologue(const struct dbg_site *site)
{
	return site->address;
}
void dwarf_describe_address(struct dbg_site *site)
{
}
dbg_site_list dbg_find_statements(struct dbg_object *object, const char *spec, bool nearest,
				  const char **why)
{
	*why = "DWARF is not read yet";
	return (dbg_site_list){ 0 };
}
dbg_site_list dbg_find_labels(struct dbg_object *object, const char *spec, const char *label_glob,
			      const char **why)
{
	*why = "DWARF is not read yet";
	return (dbg_site_list){ 0 };
}
const struct dbg_type *dbg_find_header_type(struct dbg *dbg, const char *headers, bool in_kernel,
					    const char *name, const char **why)
{
	return dbg_find_type(&dbg->kernel_object->handle, name, why);
}
