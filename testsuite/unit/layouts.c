/* A kernel's image and BTF must say what its debug file does, for each kernel that has one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "translator/debuginfo/dwarf.h"
#include "translator/debuginfo/symbols.h"

#define LARGEST 200

typedef VEC(const struct dbg_type *) type_list;

static int by_falling_size(const void *left, const void *right)
{
	uint64_t a = (*(const struct dbg_type *const *)left)->size;
	uint64_t b = (*(const struct dbg_type *const *)right)->size;

	return (a < b) - (a > b);
}

/* Where two structs have one name, each side may find another. */
static type_list structs_by_size(struct arena *arena, struct dbg_object *kernel)
{
	text_list names = { 0 };
	type_list types = { 0 };
	const char *why;

	dbg_type_names(kernel, &names);
	text_list_sort_unique(&names);
	vec_each(name, &names) {
		const struct dbg_type *type = dbg_find_type(kernel, name, &why);

		if (type && type->kind == DBG_STRUCT && !dbg_type_namesake(type))
			vec_push(arena, &types, type);
	}
	if (types.count)
		qsort(types.items, types.count, sizeof(const struct dbg_type *), by_falling_size);
	return types;
}

static unsigned compare_members(const struct dbg_type *btf, const struct dbg_type *dwarf)
{
	text_list names = { 0 }, dwarf_names = { 0 };
	struct dbg_member a, b;

	dbg_member_names(btf, &names);
	dbg_member_names(dwarf, &dwarf_names);
	assert_int_equal(btf->size, dwarf->size);
	assert_int_equal(names.count, dwarf_names.count);
	vec_each(name, &names) {
		assert_true(dbg_find_member(btf, name, &a));
		if (!dbg_find_member(dwarf, name, &b))
			fail_msg("DWARF has no %s in struct %s", name, btf->name);
		const struct dbg_type *type = dbg_type_strip(a.type);

		if (a.bit_offset != b.bit_offset || a.bit_size != b.bit_size ||
		    dbg_type_size(a.type) != dbg_type_size(b.type) ||
		    type->is_signed != dbg_type_strip(b.type)->is_signed)
			fail_msg("BTF and DWARF differ on %s in struct %s", name, btf->name);
	}
	return names.count;
}

static void compare_symbols(struct object *from_image, struct object *from_dwarf)
{
	struct pack_writer writer = { 0 };
	struct pack table;
	size_t same = 0;

	assert_true(symbols_add_table(&writer, dwarf_file(from_dwarf), DBG_KERNEL));
	symbols_finish(&writer, DBG_KERNEL, &table);
	for (size_t rank = 0; rank < symbol_count(&from_image->pack); rank++) {
		const struct symbol *own = symbol_by_rank(&from_image->pack, rank);
		const struct symbol *other =
			symbol_named(&table, symbol_name(&from_image->pack, own));

		if (other && !(other->flags & SYMBOL_SHARED_NAME)) {
			assert_int_equal(own->address, other->address);
			same++;
		}
	}
	assert_true(same > symbol_count(&from_image->pack) * 3 / 4);
	pack_discard(&writer);
}

static bool compare_kernel(struct arena *arena, struct kernel *kernel)
{
	struct dbg *with_btf = dbg_open(arena, kernel), *without = dbg_open(arena, kernel);
	const char *why;
	struct dbg_object *btf = dbg_kernel(with_btf, &why), *dwarf = dbg_kernel(without, &why);
	bool has_both = btf && dwarf && object_of(btf)->btf && !dbg_why_no_dwarf(dwarf);
	unsigned members = 0;

	if (has_both) {
		type_list types = structs_by_size(arena, btf);

		object_of(dwarf)->btf = NULL;
		assert_true(types.count > LARGEST);
		types.count = types.count < LARGEST ? types.count : LARGEST;
		vec_each(type, &types) {
			const struct dbg_type *other = dbg_find_type(dwarf, type->name, &why);

			assert_non_null(other);
			assert_ptr_not_equal(type->reader, other->reader);
			members += compare_members(type, other);
		}
		compare_symbols(object_of(btf), object_of(dwarf));
		print_message("%s: %u members agree\n", kernel->release, members);
	}
	dbg_close(with_btf);
	dbg_close(without);
	return has_both;
}

static void the_largest_structs_and_all_symbols_agree(void **state)
{
	struct arena arena = { 0 };
	text_list releases = kernel_releases(&arena);
	unsigned compared = 0;

	(void)state;
	vec_each(release, &releases) {
		struct kernel kernel;

		kernel_open(&kernel, &arena, release);
		compared += compare_kernel(&arena, &kernel);
	}
	arena_free(&arena);
	if (!compared)
		skip();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_largest_structs_and_all_symbols_agree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
