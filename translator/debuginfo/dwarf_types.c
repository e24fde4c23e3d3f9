/* Types from DWARF. */
#include "translator/debuginfo/dwarf_reader.h"

#include <string.h>

static const struct type_reader die_reader;

enum type_tag tag_of_die(Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return TAG_STRUCT;
	case DW_TAG_union_type:
		return TAG_UNION;
	case DW_TAG_enumeration_type:
		return TAG_ENUM;
	case DW_TAG_typedef:
	case DW_TAG_base_type:
		return TAG_PLAIN;
	default:
		return TAG_ANY;
	}
}

int64_t constant_of(Dwarf_Attribute *attribute)
{
	unsigned form = dwarf_whatform(attribute);
	Dwarf_Sword number = 0;

	/* Compilers use the forms of fixed size only for what needs no sign. */
	if (form == DW_FORM_sdata || form == DW_FORM_implicit_const)
		dwarf_formsdata(attribute, &number);
	else
		dwarf_formudata(attribute, (Dwarf_Word *)&number);
	return number;
}

static int64_t enumerator_value(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_attr(die, DW_AT_const_value, &attribute) ? constant_of(&attribute) : 0;
}

static bool enum_is_signed(struct object *o, Dwarf_Die *die)
{
	if (dwarf_hasattr(die, DW_AT_type))
		return dbg_type_strip(declared_type(o, die))->is_signed;
	each_child(child, die) if (enumerator_value(&child) < 0) return true;
	return false;
}

static void decode_base(struct dbg_type *type, Dwarf_Die *die)
{
	uint64_t encoding = 0;

	die_number(die, DW_AT_encoding, &encoding);
	type->kind = encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
				     encoding == DW_ATE_decimal_float
			     ? DBG_FLOAT
			     : DBG_INTEGER;
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_char = encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char;
}

/* A bound that is an expression, as in an array of variable length, leaves the count open. */
static uint64_t count_of(Dwarf_Die *subrange)
{
	uint64_t count;

	if (die_number(subrange, DW_AT_count, &count))
		return count;
	return die_number(subrange, DW_AT_upper_bound, &count) ? count + 1 : 0;
}

/* The elements of an array of several dimensions are arrays that have no DIE. */
static const struct dbg_type *element_type(struct object *o, Dwarf_Die *array, Dwarf_Die subrange)
{
	if (dwarf_siblingof(&subrange, &subrange) != 0)
		return declared_type(o, array);
	struct dbg_type *row = type_wrapping(DBG_ARRAY, element_type(o, array, subrange));

	row->count = count_of(&subrange);
	return row;
}

static void decode(struct object *o, struct dbg_type *type, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	Dwarf_Die subrange;

	type->name = dwarf_diename(die);
	type->is_rusts = die_is_rust(die);
	die_number(die, DW_AT_byte_size, &type->size);
	switch (tag) {
	case DW_TAG_base_type:
		decode_base(type, die);
		break;
	case DW_TAG_enumeration_type:
		type->kind = DBG_ENUM;
		type->is_signed = enum_is_signed(o, die);
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		type->kind = tag == DW_TAG_union_type ? DBG_UNION : DBG_STRUCT;
		type->is_class = tag == DW_TAG_class_type;
		type->is_declaration = dwarf_hasattr(die, DW_AT_declaration);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_unspecified_type: /* that of nullptr, or of what is written in assembly */
		type->kind = tag == DW_TAG_pointer_type || tag == DW_TAG_unspecified_type
				     ? DBG_POINTER
				     : DBG_REFERENCE;
		type->size = o->is_32_bit ? 4 : 8;
		break;
	case DW_TAG_ptr_to_member_type:
		type->kind = DBG_INTEGER;
		type->name = "pointer to member";
		type->size = o->is_32_bit ? 4 : 8;
		if (dbg_type_strip(declared_type(o, die))->kind == DBG_FUNCTION)
			type->size *= 2;
		break;
	case DW_TAG_array_type:
		type->kind = DBG_ARRAY;
		type->count = dwarf_child(die, &subrange) == 0 ? count_of(&subrange) : 0;
		type->is_vector = dwarf_hasattr(die, DW_AT_GNU_vector);
		break;
	case DW_TAG_subroutine_type:
		type->kind = DBG_FUNCTION;
		break;
	case DW_TAG_typedef:
		type->kind = DBG_TYPEDEF;
		break;
	default:
		type->kind = DBG_QUALIFIER;
		type->name = tag == DW_TAG_const_type	   ? "const"
			     : tag == DW_TAG_volatile_type ? "volatile"
							   : NULL;
	}
}

const struct dbg_type *type_of_die(struct object *o, Dwarf_Die *given)
{
	Dwarf_Die die = *given;

	if (dwarf_hasattr(given, DW_AT_signature))
		die_reference(given, DW_AT_signature, &die);
	const char *key = arena_printf(o->arena, "%p", die.addr);
	struct dbg_type *type = table_get(&o->dwarf->types, key);

	if (!type) {
		type = type_new(o, DBG_VOID, &die_reader);
		type->source = arena_copy(o->arena, &die, sizeof(die));
		table_put(o->arena, &o->dwarf->types, key, type);
		decode(o, type, &die);
	}
	return type;
}

const struct dbg_type *declared_type(struct object *o, Dwarf_Die *die)
{
	Dwarf_Die type;

	return die_reference(die, DW_AT_type, &type) ? type_of_die(o, &type) : type_void(o);
}

static const struct dbg_type *read_target(const struct dbg_type *type)
{
	struct object *o = object_of(type->object);
	Dwarf_Die subrange;

	if (type->kind == DBG_ARRAY && dwarf_child(type->source, &subrange) == 0)
		return element_type(o, type->source, subrange);
	return declared_type(o, type->source);
}

/* False if it takes more than a constant. */
static bool byte_offset_of(Dwarf_Die *die, uint64_t *offset)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
		return true;
	/* libdw also turns a plain constant into this one operation. */
	if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return dwarf_whatform(&attribute) == DW_FORM_implicit_const &&
		       dwarf_formudata(&attribute, offset) == 0;
	*offset = ops->number;
	return true;
}

static struct dbg_member read_field(struct object *o, Dwarf_Die *die)
{
	struct dbg_member member = { .type = declared_type(o, die),
				     .is_base = dwarf_tag(die) == DW_TAG_inheritance };
	uint64_t bytes, bits = 0, container = 0;
	Dwarf_Attribute attribute;

	member.name = member.is_base ? NULL : dwarf_diename(die);
	member.is_virtual = !byte_offset_of(die, &bytes);
	member.bit_offset = 8 * bytes;
	die_number(die, DW_AT_bit_size, &bits);
	member.bit_size = bits;
	if (die_number(die, DW_AT_data_bit_offset, &bits)) {
		member.bit_offset = bits;
	} else if (dwarf_attr(die, DW_AT_bit_offset, &attribute)) {
		/* The older way counts from the top of the word that holds the field. */
		if (!die_number(die, DW_AT_byte_size, &container))
			container = dbg_type_size(member.type);
		member.bit_offset += 8 * container - constant_of(&attribute) - member.bit_size;
	}
	return member;
}

static void read_variants(struct object *o, Dwarf_Die *part, dbg_member_list *out)
{
	each_child(child, part)
	{
		bool is_tag = dwarf_tag(&child) == DW_TAG_member;
		Dwarf_Attribute value;
		Dwarf_Die field = child;

		if (!is_tag && dwarf_child(&child, &field) != 0)
			continue;
		struct dbg_member member = read_field(o, &field);

		member.role = is_tag					      ? DBG_TAG
			      : dwarf_attr(&child, DW_AT_discr_value, &value) ? DBG_VARIANT
									      : DBG_OTHER_VARIANT;
		member.value = member.role == DBG_VARIANT ? constant_of(&value) : 0;
		vec_push(o->arena, out, member);
	}
}

static const struct dbg_type *read_argument(const struct dbg_type *type)
{
	each_child(child, type->source)
	{
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter)
			return declared_type(object_of(type->object), &child);
	}
	return NULL;
}

static void read_members(const struct dbg_type *type, dbg_member_list *out)
{
	struct object *o = object_of(type->object);

	each_child(child, type->source)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_enumerator)
			vec_push(o->arena, out,
				 ((struct dbg_member){ .name = dwarf_diename(&child),
						       .value = enumerator_value(&child) }));
		else if (tag == DW_TAG_variant_part)
			read_variants(o, &child, out);
		else if (tag == DW_TAG_inheritance || tag == DW_TAG_formal_parameter ||
			 (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
			vec_push(o->arena, out, read_field(o, &child));
	}
}

static bool is_copy_constructor(const struct dbg_type *type, Dwarf_Die *function, const char *name)
{
	unsigned count = 0;
	bool takes_own = false;

	if (!type->name || !starts_with(type->name, name) || !strchr("<", type->name[strlen(name)]))
		return false;
	each_child(child, function)
	{
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial))
			continue;
		const struct dbg_type *parameter =
			dbg_type_strip(declared_type(object_of(type->object), &child));

		count++;
		takes_own = parameter->kind == DBG_REFERENCE &&
			    same_text(dbg_type_strip(dbg_type_target(parameter))->name, type->name);
	}
	return count == 1 && takes_own;
}

/* clang says outright whether a class is passed by reference; of gcc's, the members tell. */
static bool has_copy_code(const struct dbg_type *type)
{
	uint64_t number;

	if (die_number(type->source, DW_AT_calling_convention, &number))
		return number == DW_CC_pass_by_reference;
	each_child(child, type->source)
	{
		if (die_number(&child, DW_AT_virtuality, &number) && number != DW_VIRTUALITY_none)
			return true;
		if (dwarf_tag(&child) != DW_TAG_subprogram || die_flag(&child, DW_AT_artificial) ||
		    die_flag(&child, DW_AT_deleted) ||
		    (die_number(&child, DW_AT_defaulted, &number) &&
		     number == DW_DEFAULTED_in_class))
			continue;
		const char *name = dwarf_diename(&child);

		if (name && (name[0] == '~' || is_copy_constructor(type, &child, name)))
			return true;
	}
	return false;
}

static const struct type_reader die_reader = {
	.target = read_target,
	.members = read_members,
	.argument = read_argument,
	.has_copy_code = has_copy_code,
};

const struct dbg_type *dwarf_find_type(struct object *o, const char *name, enum type_tag tag)
{
	Dwarf_Die die;

	return dwarf_attach(o, true) && dwarf_named(o, name, tag, 0, &die) ? type_of_die(o, &die)
									   : NULL;
}

const struct dbg_type *dwarf_unit_type(const struct dbg_site *site, const char *name,
				       enum type_tag tag)
{
	Dwarf_Die function, unit;

	if (!die_of_site(site, &function) || !dwarf_diecu(&function, &unit, NULL, NULL))
		return NULL;
	each_child(child, &unit)
	{
		enum type_tag own = tag_of_die(&child);

		/* As in dbg_find_type(), a struct comes before a typedef of its name. */
		if ((tag == TAG_ANY ? own == TAG_STRUCT || own == TAG_UNION : own == tag) &&
		    same_text(dwarf_diename(&child), name) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			return type_of_die(object_of(site->object), &child);
	}
	return NULL;
}

bool dwarf_find_enumerator(struct object *o, const char *name, int64_t *value)
{
	Dwarf_Die die;

	if (!dwarf_attach(o, true) || !dwarf_named(o, name, NAME_ENUMERATOR, 0, &die))
		return false;
	*value = enumerator_value(&die);
	return true;
}
