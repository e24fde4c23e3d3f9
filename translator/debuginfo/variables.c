/* Chooses where a site's variables come from.  At a function's entry BTF and the calling convention
 * say all there is to say of the parameters; the rest is up to DWARF. */
#include "translator/debuginfo/arch.h"
#include "translator/debuginfo/btf.h"
#include "translator/debuginfo/sites.h"
#include "translator/debuginfo/terms.h"
#include "translator/support/diag.h"

#include <string.h>

#define REWRITTEN (DBG_CLONE | DBG_PART | DBG_COLD)

/* BTF knows functions only by name, so it cannot tell two of one name apart. */
static const struct dbg_type *prototype_of(const struct dbg_site *site)
{
	struct object *o = object_of(site->object);
	const struct dbg_type *prototype = NULL;

	if (!o->btf || (site->kind != DBG_SITE_ENTRY && site->kind != DBG_SITE_TRACEPOINT))
		return NULL;
	for (const struct symbol *alias = symbol_holding(&o->pack, site->address);
	     alias && !prototype; alias = symbol_alias(&o->pack, alias))
		if (!(alias->flags & SYMBOL_SHARED_NAME) && !(site->flags & REWRITTEN))
			prototype = btf_find_function(o->btf, symbol_name(&o->pack, alias));
	return prototype;
}

static dbg_variable_list parameters_of(struct object *o, const struct dbg_type *prototype)
{
	const dbg_member_list *members = dbg_type_members(prototype);
	struct dbg_variable *parameters =
		arena_array(o->arena, struct dbg_variable, members->count + 1);
	dbg_variable_list list = { 0 };

	vec_each(member, members) {
		parameters[member_index] = (struct dbg_variable){ .name = member.name,
								  .object = &o->handle,
								  .type = member.type,
								  .is_parameter = true };
		vec_push(o->arena, &list, &parameters[member_index]);
	}
	o->dbg->arch->place_parameters(o, dbg_type_target(prototype), parameters, members->count);
	return list;
}

static const char *why_unknown(const struct dbg_site *site)
{
	struct object *o = object_of(site->object);
	const char *cause = "BTF does not describe it";

	if (site->flags & REWRITTEN)
		cause = arena_printf(
			o->arena,
			"the compiler made it into %s, whose arguments differ from its prototype",
			site->symbol);
	else if (site->kind == DBG_SITE_STATEMENT)
		cause = "BTF describes only the entries of functions";
	else if (o->btf && (site->flags & DBG_SHARED_NAME))
		cause = "several functions have that name, and BTF cannot tell them apart";
	if (dwarf_attach(o, true))
		return arena_printf(o->arena,
				    "no debug information describes '%s'; read registers with "
				    "long_arg(), returnval() and their kin",
				    site->name);
	if (!o->btf)
		return o->no_dwarf;
	return arena_printf(o->arena, "%s, so it takes DWARF: %s", cause, o->no_dwarf);
}

static dbg_variable_list function_variables(const struct dbg_site *site, bool locals,
					    const char **why)
{
	struct object *o = object_of(site->object);
	const struct dbg_type *prototype = prototype_of(site);
	dbg_variable_list list = prototype ? parameters_of(o, prototype) : (dbg_variable_list){ 0 };
	dbg_variable_list described = { 0 };

	if (prototype && !locals)
		return list;
	if (!(dwarf_attach(o, !prototype) && dwarf_site_variables(site, &described)) && !prototype)
		*why = why_unknown(site);
	vec_each(variable, &described)
		if (variable->is_parameter ? !prototype : locals)
			vec_push(o->arena, &list, variable);
	return list;
}

/* The function that calls a tracepoint's probes takes their data pointer, then the arguments. */
static dbg_variable_list tracepoint_arguments(const struct dbg_site *site, const char **why)
{
	struct object *o = object_of(site->object);
	struct dbg_site iterator = *site;
	dbg_variable_list arguments = { 0 };
	int64_t word = 0;

	iterator.kind = DBG_SITE_ENTRY;
	dbg_variable_list parameters = function_variables(&iterator, false, why);

	for (uint32_t i = 1; i < parameters.count; i++) {
		struct dbg_variable *argument =
			arena_copy(o->arena, parameters.items[i], sizeof(*argument));
		uint64_t size = dbg_type_size(argument->type);

		argument->pieces.count = argument->pieces.room = 0;
		if (size > 16 || word < 0) {
			piece_add_missing(argument,
					  "comes with a structure too large to pass to a probe", 0);
			word = -1;
		}
		for (uint64_t done = 0; word >= 0 && (done == 0 || done < size); done += 8)
			piece_add(argument, DBG_PIECE_VALUE,
				  term_new(o->arena, DBG_TERM_ARGUMENT, word++), 64);
		vec_push(o->arena, &arguments, argument);
	}
	return arguments;
}

dbg_variable_list dbg_site_variables(const struct dbg_site *site, bool locals, const char **why)
{
	return site->kind == DBG_SITE_TRACEPOINT ? tracepoint_arguments(site, why)
						 : function_variables(site, locals, why);
}

uint32_t dbg_argument_count(const struct dbg_site *site)
{
	const char *why;
	dbg_variable_list arguments = dbg_site_variables(site, false, &why);
	uint32_t count = 0;

	vec_each(argument, &arguments)
		count += site->kind == DBG_SITE_TRACEPOINT ? argument->pieces.count : 1;
	return count;
}

static bool calls_read_result(const struct dbg_arch *arch, const struct elf_file *file,
			      uint64_t entry)
{
	for (size_t i = 1; file && i < file->section_count; i++) {
		GElf_Shdr header;

		if (gelf_getshdr(elf_getscn(file->elf, i), &header) &&
		    (header.sh_flags & SHF_EXECINSTR) && header.sh_type != SHT_NOBITS &&
		    entry - file->addresses[i] < header.sh_size)
			return arch->result_is_read((unsigned char *)file->data + header.sh_offset,
						    header.sh_size, entry - file->addresses[i]);
	}
	return false;
}

/* gcc drops a result that no caller wants from an .isra clone, and DWARF does not say so. */
static bool may_lack_result(const struct dbg_site *site)
{
	struct object *o = object_of(site->object);

	return site->symbol && strstr(site->symbol, ".isra.") &&
	       !calls_read_result(o->dbg->arch, object_file(o) ?: dwarf_file(o),
				  site->address - site->symbol_offset);
}

const struct dbg_variable *dbg_return_value(const struct dbg_site *site, const char **why)
{
	struct object *o = object_of(site->object);
	const struct dbg_type *prototype = prototype_of(site);
	const struct dbg_type *type = prototype		      ? dbg_type_target(prototype)
				      : dwarf_attach(o, true) ? dwarf_result_type(site)
							      : NULL;

	if (!type) {
		*why = why_unknown(site);
		return NULL;
	}
	if (dbg_type_strip(type)->kind != DBG_VOID && may_lack_result(site)) {
		*why = arena_printf(
			o->arena,
			"the compiler made it into %s, and may have dropped its result, "
			"which no caller is seen to use; returnval() reads the register",
			site->symbol);
		return NULL;
	}
	struct dbg_variable *result = arena_new(o->arena, struct dbg_variable);

	*result = (struct dbg_variable){ .name = "return", .object = site->object, .type = type };
	o->dbg->arch->place_result(o, result);
	return result;
}

const struct dbg_variable *dbg_file_variable(const struct dbg_site *site, const char *name)
{
	if (site->kind == DBG_SITE_TRACEPOINT || !dwarf_attach(object_of(site->object), false))
		return NULL;
	return dwarf_unit_variable(site, name);
}

static const char *why_no_global(struct object *o, const char *name)
{
	text_list names = { 0 };
	size_t rank, end;

	/* Near names mostly start alike, and a tapset that only asks should not pay for more. */
	symbol_ranks(&o->pack, arena_strndup(o->arena, name, strnlen(name, 2)), &rank, &end);
	for (; rank < end && end - rank < 4096; rank++)
		if (!(symbol_by_rank(&o->pack, rank)->flags & SYMBOL_FUNCTION))
			vec_push(o->arena, &names,
				 symbol_name(&o->pack, symbol_by_rank(&o->pack, rank)));
	return arena_printf(o->arena, "%s has no global variable '%s'%s", object_title(o), name,
			    did_you_mean(o->arena, name, &names));
}

/* NULL if it is a thread's, in a place that is not known. */
static const struct dbg_term *address_of_symbol(struct object *o, const struct symbol *symbol)
{
	int64_t number = (int64_t)symbol->address;

	return symbol->flags & SYMBOL_THREAD_LOCAL
		       ? locate_thread_local(o, term_new(o->arena, DBG_TERM_NUMBER, number))
		       : term_new(o->arena, DBG_TERM_ADDRESS, number);
}

const struct dbg_variable *dbg_symbol_variable(struct dbg_object *object, const char *spec,
					       const char **why)
{
	struct object *o = object_of(object);
	const char *name = arena_strndup(o->arena, spec, strcspn(spec, "@"));

	if (!object_load(o, why))
		return NULL;
	const struct symbol *symbol = symbol_named(&o->pack, name);
	const struct dbg_term *address = symbol ? address_of_symbol(o, symbol) : NULL;

	if (!address) {
		*why = why_no_global(o, name);
		return NULL;
	}
	if ((symbol->flags & SYMBOL_SHARED_NAME) &&
	    (!(symbol->flags & SYMBOL_GLOBAL) || strchr(spec, '@'))) {
		*why = arena_printf(o->arena,
				    "%s has several variables named '%s'; choose with \"%s@FILE\", "
				    "which takes DWARF",
				    object_title(o), name, name);
		return NULL;
	}
	struct dbg_variable *variable = arena_new(o->arena, struct dbg_variable);

	*variable = (struct dbg_variable){ .name = name,
					   .object = object,
					   .type = o->btf ? btf_find_variable(o->btf, name) : NULL,
					   .is_per_cpu = symbol->flags & SYMBOL_PER_CPU };
	piece_add(variable, DBG_PIECE_MEMORY, address, 0);
	return variable;
}

const struct dbg_variable *dbg_find_global(struct dbg_object *object, const char *spec,
					   const char **why)
{
	struct object *o = object_of(object);
	const char *at = strchr(spec, '@');
	const char *name = at ? arena_strndup(o->arena, spec, at - spec) : spec;
	const struct dbg_variable *plain = dbg_symbol_variable(object, spec, why);

	if (o->failure || (plain && plain->type) || !dwarf_attach(o, object->kind == DBG_USER))
		return plain;
	const struct dbg_variable *described = dwarf_find_global(o, name, at ? at + 1 : NULL);

	if (described && (at || plain || !symbol_named(&o->pack, name) || object->kind == DBG_USER))
		return described;
	if (at && dwarf_find_global(o, name, NULL)) {
		*why = arena_printf(o->arena,
				    "'%s' is not defined in %s; leave out the file, or mend it",
				    name, at + 1);
		return NULL;
	}
	return plain;
}

const struct dbg_type *dbg_site_type(const struct dbg_site *site, const char *name,
				     const char **why)
{
	struct object *o = object_of(site->object);
	enum type_tag tag;
	const char *bare = type_spellings(o->arena, name, &tag).items[0];

	return (!o->btf && dwarf_attach(o, true) ? dwarf_unit_type(site, bare, tag) : NULL)
		       ?: dbg_find_type(site->object, name, why);
}

const struct dbg_term *dbg_frame_address(const struct dbg_site *site)
{
	struct object *o = object_of(site->object);

	if (site->kind == DBG_SITE_ENTRY && !site->is_past_entry)
		return o->dbg->arch->entry_frame_address(o);
	return dwarf_attach(o, false) ? dwarf_frame_address(site) : NULL;
}
