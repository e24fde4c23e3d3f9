/* The variables that DWARF puts in scope at a site, and those outside any function. */
#include "translator/debuginfo/arch.h"
#include "translator/debuginfo/dwarf_reader.h"
#include "translator/debuginfo/terms.h"

#include <string.h>

typedef VEC(Dwarf_Die) die_list;

static struct standpoint standpoint_of(const struct dbg_site *site, Dwarf_Die *function)
{
	struct standpoint at = { .object = object_of(site->object),
				 .address = site->address,
				 .function = function };
	Dwarf_Die outer;
	uint64_t entry;

	at.is_inlined_entry = site->kind == DBG_SITE_INLINE;
	at.is_first_instruction = (!site->symbol || !site->symbol_offset) &&
				  die_outer_function(function, &outer) &&
				  die_entry_address(&outer, &entry) &&
				  die_padded_entry(at.object, &outer, entry) == site->address;
	if (at.is_first_instruction)
		at.address = entry;
	return at;
}

static struct dbg_variable *variable_new(struct object *o, Dwarf_Die *die)
{
	struct dbg_variable *variable = arena_new(o->arena, struct dbg_variable);

	variable->name = dwarf_diename(die);
	variable->object = &o->handle;
	variable->type = declared_type(o, die);
	variable->is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter;
	return variable;
}

/* The abstract DIE that this one is an instance of; or itself. */
static Dwarf_Die origin_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (int i = 0; i < 8 && dwarf_attr(&die, DW_AT_abstract_origin, &attribute); i++)
		dwarf_formref_die(&attribute, &die);
	return die;
}

static void add_children(struct arena *arena, Dwarf_Die *scope, int tag, die_list *out)
{
	each_child(child, scope)
	{
		if (dwarf_tag(&child) == tag && !dwarf_hasattr(&child, DW_AT_declaration))
			vec_push(arena, out, child);
		else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			add_children(arena, &child, tag, out);
	}
}

/* An instance leaves out the variables that it has no use for, and may reorder the rest. */
static die_list declared_in(struct arena *arena, Dwarf_Die *scope, int tag)
{
	Dwarf_Die origin = origin_of(*scope);
	die_list own = { 0 }, abstract = { 0 }, all = { 0 };

	add_children(arena, scope, tag, &own);
	if (origin.addr != scope->addr)
		add_children(arena, &origin, tag, &abstract);
	/* gcc gives all variants of a constructor one origin, with the hidden parameters of each.
	 */
	vec_each(die, &abstract)
		if (!same_text(dwarf_diename(&die), "__in_chrg") &&
		    (!same_text(dwarf_diename(&die), "__vtt_parm") ||
		     own.count == abstract.count - 1))
			vec_push(arena, &all, die);
	vec_each(instance, &own) {
		uint32_t i = 0;

		while (i < all.count && all.items[i].addr != origin_of(instance).addr)
			i++;
		if (i < all.count)
			all.items[i] = instance;
		else
			vec_push(arena, &all, instance);
	}
	return all;
}

static bool is_from_gcc(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die unit;

	return starts_with(dwarf_formstring(dwarf_attr(dwarf_diecu(die, &unit, NULL, NULL),
						       DW_AT_producer, &attribute))
				   ?: "",
			   "GNU ");
}

/* gcc renames a function when it changes its arguments.  clang does so only to show it to other
 * files; where it changes them, some parameter is left with no location. */
static bool keeps_convention(const struct dbg_site *site, Dwarf_Die *function,
			     const die_list *parameters)
{
	bool is_clone = (site->flags & DBG_CLONE) && !strstr(site->symbol ?: "", ".llvm.");
	uint64_t convention;

	if (dwarf_tag(function) != DW_TAG_subprogram || is_clone ||
	    (site->flags & (DBG_PART | DBG_COLD)) || !die_is_c_family(function) ||
	    (die_number(function, DW_AT_calling_convention, &convention) &&
	     convention != DW_CC_normal))
		return false;
	if (die_flag(function, DW_AT_external))
		return true;
	if (object_of(site->object)->is_32_bit || !site->symbol)
		return false;
	vec_each(parameter, parameters)
		if (!dwarf_hasattr(&parameter, DW_AT_location) && !is_from_gcc(function))
			return false;
	return true;
}

/* The parameters where the caller put them; NULL if that cannot be known. */
static struct dbg_variable *as_passed(const struct dbg_site *site, Dwarf_Die *function,
				      const die_list *parameters)
{
	struct object *o = object_of(site->object);
	struct dbg_variable *passed =
		arena_array(o->arena, struct dbg_variable, parameters->count + 1);

	if (!keeps_convention(site, function, parameters))
		return NULL;
	vec_each(parameter, parameters)
		passed[parameter_index] = *variable_new(o, &parameter);
	o->dbg->arch->place_parameters(o, declared_type(o, function), passed, parameters->count);
	return passed;
}

static bool is_in_callers_frame(const struct dbg_variable *variable)
{
	const struct dbg_term *term = variable->pieces.items[0].term;

	return term && term->kind == DBG_TERM_BINARY && term->op == OP_ADD &&
	       term->operands[1]->kind == DBG_TERM_NUMBER && term->operands[1]->number > 0;
}

/* At the first instruction a parameter has not yet moved to the place that it will keep. */
static void add_parameters(const struct dbg_site *site, const struct standpoint *at,
			   dbg_variable_list *out)
{
	struct object *o = at->object;
	die_list parameters = declared_in(o->arena, at->function, DW_TAG_formal_parameter);
	struct dbg_variable *passed =
		at->is_first_instruction ? as_passed(site, at->function, &parameters) : NULL;

	vec_each(parameter, &parameters) {
		struct dbg_variable *variable = variable_new(o, &parameter);
		enum location_source source = locate(at, &parameter, variable);
		bool is_passed =
			dwarf_hasattr(&parameter, DW_AT_location) || is_from_gcc(&parameter);

		if (passed && source != LOCATION_LISTED && is_passed) {
			variable = &passed[parameter_index];
		} else if (at->is_first_instruction && source == LOCATION_IN_FRAME &&
			   !is_in_callers_frame(variable)) {
			variable->pieces.count = 0;
			piece_add_missing(variable, "is not yet in its place", 0);
		}
		vec_push(o->arena, out, variable);
	}
}

static const struct dbg_variable *located(const struct standpoint *at, Dwarf_Die *die)
{
	struct dbg_variable *variable = variable_new(at->object, die);

	locate(at, die, variable);
	return variable;
}

static void add_locals(const struct standpoint *at, Dwarf_Die *scope, dbg_variable_list *out,
		       int depth)
{
	die_list locals = declared_in(at->object->arena, scope, DW_TAG_variable);

	each_child(child, scope)
	{
		bool is_everywhere = !dwarf_hasattr(&child, DW_AT_low_pc) &&
				     !dwarf_hasattr(&child, DW_AT_ranges) &&
				     !dwarf_hasattr(&child, DW_AT_abstract_origin);

		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MOST_DIE_DEPTH &&
		    (dwarf_haspc(&child, at->address) == 1 || (is_everywhere && depth == 0)))
			add_locals(at, &child, out, depth + 1);
	}
	vec_each(local, &locals)
		if (dwarf_diename(&local) && !die_flag(&local, DW_AT_artificial))
			vec_push(at->object->arena, out, located(at, &local));
}

bool dwarf_site_variables(const struct dbg_site *site, dbg_variable_list *out)
{
	Dwarf_Die function;

	if (!die_of_site(site, &function))
		return false;
	struct standpoint at = standpoint_of(site, &function);

	add_parameters(site, &at, out);
	add_locals(&at, &function, out, 0);
	return true;
}

/* Go lists its results among the parameters.  The first comes back where C's would, if it is one
 * number or pointer. */
static const struct dbg_type *go_result_type(struct object *o, Dwarf_Die *function)
{
	die_list parameters = declared_in(o->arena, function, DW_TAG_formal_parameter);

	vec_each(parameter, &parameters)
		if (die_flag(&parameter, DW_AT_variable_parameter))
			return declared_type(o, &parameter);
	return declared_type(o, function);
}

const struct dbg_type *dwarf_result_type(const struct dbg_site *site)
{
	Dwarf_Die function;
	struct object *o = object_of(site->object);
	enum dbg_convention convention = dbg_convention_at(site->object, site->address);

	if (!die_of_site(site, &function) || convention == DBG_CONVENTION_GO_STACK)
		return NULL;
	const struct dbg_type *type = convention == DBG_CONVENTION_GO ? go_result_type(o, &function)
								      : declared_type(o, &function);

	/* Other languages return their structures in ways of their own. */
	return die_is_c_family(&function) || !dbg_type_is_aggregate(type) ? type : NULL;
}

const struct dbg_term *dwarf_frame_address(const struct dbg_site *site)
{
	Dwarf_Die function;

	if (!die_of_site(site, &function))
		return NULL;
	struct standpoint at = standpoint_of(site, &function);

	return frame_address(&at);
}

static const struct dbg_variable *global_of(struct object *o, Dwarf_Die *die)
{
	struct dbg_variable *variable = variable_new(o, die);
	const struct symbol *symbol = symbol_named(&o->pack, variable->name ?: "");
	const struct symbol *threads = die_thread_symbol(o, die);
	const struct dbg_term *own =
		threads ? locate_thread_local(
				  o, term_new(o->arena, DBG_TERM_NUMBER, (int64_t)threads->address))
			: NULL;

	if (own)
		piece_add(variable, DBG_PIECE_MEMORY, own, 0);
	else
		locate(&(struct standpoint){ .object = o }, die, variable);
	variable->is_per_cpu = symbol && (symbol->flags & SYMBOL_PER_CPU);
	return variable;
}

/* A global that another object defines has its type here, and its address in a symbol table. */
static const struct dbg_variable *defined_elsewhere(struct object *o, Dwarf_Die *declaration)
{
	const char *name = dwarf_diename(declaration), *why;
	const struct dbg_variable *found = dbg_find_global(&o->handle, name, &why);

	if (!found && o->handle.kind == DBG_MODULE)
		found = dbg_symbol_variable(&o->dbg->kernel_object->handle, name, &why);
	if (!found || found->type)
		return found;
	struct dbg_variable *typed = arena_copy(o->arena, found, sizeof(*found));

	typed->type = declared_type(o, declaration);
	return typed;
}

const struct dbg_variable *dwarf_unit_variable(const struct dbg_site *site, const char *name)
{
	struct object *o = object_of(site->object);
	Dwarf_Die function, unit, declaration = { 0 };

	if (!die_of_site(site, &function) || !dwarf_diecu(&function, &unit, NULL, NULL))
		return NULL;
	each_child(child, &unit)
	{
		if (dwarf_tag(&child) != DW_TAG_variable || !same_text(dwarf_diename(&child), name))
			continue;
		if (!dwarf_hasattr(&child, DW_AT_declaration))
			return global_of(o, &child);
		declaration = child;
	}
	return declaration.addr ? defined_elsewhere(o, &declaration) : NULL;
}

static bool is_in_file(struct object *o, Dwarf_Die *die, const char *glob)
{
	Dwarf_Die unit;
	const char *unit_name = dwarf_diename(dwarf_diecu(die, &unit, NULL, NULL)), *file;

	if (unit_name && file_matches(glob, source_path(o, o->arena, &unit, unit_name)))
		return true;
	file = die_file(die, &unit);
	return file && file_matches(glob, source_path(o, o->arena, &unit, file));
}

const struct dbg_variable *dwarf_find_global(struct object *o, const char *name, const char *file)
{
	Dwarf_Die die, only;
	uint32_t count = 0;

	for (; dwarf_named(o, name, NAME_VARIABLE, count, &die); count++) {
		if (file ? is_in_file(o, &die, file) : die_flag(&die, DW_AT_external))
			return global_of(o, &die);
		only = die;
	}
	return count == 1 && !file ? global_of(o, &only) : NULL;
}

static bool is_missing(const struct dbg_variable *variable)
{
	vec_each(piece, &variable->pieces)
		if (piece.kind == DBG_PIECE_MISSING)
			return true;
	return false;
}

/* Where the line table says, or else at the function's second row. */
static uint64_t prologue_end(Dwarf_Die *function, uint64_t entry)
{
	uint64_t second = 0, address;
	Dwarf_Lines *lines;
	Dwarf_Die unit;
	size_t count;

	if (dwarf_getsrclines(dwarf_diecu(function, &unit, NULL, NULL), &lines, &count) != 0)
		return entry;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		bool is_marked = false;

		if (dwarf_lineaddr(row, &address) != 0 || address <= entry)
			continue;
		if (dwarf_haspc(function, address) != 1)
			break;
		if (dwarf_lineprologueend(row, &is_marked) == 0 && is_marked)
			return address;
		second = second ?: address;
	}
	return second ?: entry;
}

/* The first instruction is the cheaper place for a probe, and the only one where arguments can be
 * read by number.  It is left only for a parameter that the prologue stores in the frame. */
uint64_t dwarf_past_prologue(const struct dbg_site *site)
{
	dbg_variable_list early = { 0 };
	Dwarf_Die function;

	if (!die_of_site(site, &function))
		return site->address;
	struct standpoint at = standpoint_of(site, &function);
	die_list parameters = declared_in(at.object->arena, &function, DW_TAG_formal_parameter);

	add_parameters(site, &at, &early);
	vec_each(parameter, &parameters)
		if (is_missing(early.items[parameter_index]) &&
		    locate(&at, &parameter, variable_new(at.object, &parameter)) ==
			    LOCATION_IN_FRAME)
			return prologue_end(&function, at.address);
	return site->address;
}
