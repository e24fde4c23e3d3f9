/* A module's BTF, which continues the kernel's or its own summary of that. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/btf.h>
#include <cmocka.h>

#include "translator/debuginfo/btf.h"

struct fixture {
	struct arena arena;
	struct dbg dbg;
	struct btf *base, *module;
};

/* The base has `short`, and the module `struct pair { short low, high:3; }`. */
static int set_up(void **state)
{
	static struct fixture f;

	f = (struct fixture){ .dbg.arena = &f.arena, .base = btf__new_empty() };
	int number = btf__add_int(f.base, "short", 2, BTF_INT_SIGNED);

	f.module = btf__new_empty_split(f.base);
	btf__add_struct(f.module, "pair", 4);
	btf__add_field(f.module, "low", number, 0, 0);
	*state = &f;
	return btf__add_field(f.module, "high", number, 16, 3);
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	dbg_close(&f->dbg);
	btf__free(f->module);
	btf__free(f->base);
	arena_free(&f->arena);
	return 0;
}

static struct btf_blob blob_of(const struct btf *btf)
{
	uint32_t size;
	const void *data = btf__raw_data(btf, &size);

	return (struct btf_blob){ data, size };
}

static struct btf_index *open_written(struct fixture *f, struct pack_writer *writer,
				      struct btf_index *base)
{
	struct object *o = object_new(&f->dbg, DBG_MODULE, "demo", NULL);

	pack_finish(&f->dbg, writer, NULL, &o->pack);
	return btf_open(o, base);
}

static void check_pair(struct btf_index *btf)
{
	const struct dbg_type *pair = btf_find_type(btf, "pair", TAG_STRUCT);
	struct dbg_member high;

	assert_non_null(pair);
	assert_true(dbg_find_member(pair, "high", &high));
	assert_int_equal(high.bit_offset, 16);
	assert_int_equal(high.bit_size, 3);
	assert_string_equal(high.type->name, "short");
	assert_true(high.type->is_signed);
}

static void it_continues_the_kernels(void **state)
{
	struct fixture *f = *state;
	struct pack_writer kernel = { 0 }, module = { 0 };

	assert_true(btf_write(&kernel, blob_of(f->base), NULL));
	struct btf_index *base = open_written(f, &kernel, NULL);

	assert_true(btf_write(&module, blob_of(f->module), base));
	check_pair(open_written(f, &module, base));
}

static void it_continues_its_summary(void **state)
{
	struct fixture *f = *state;
	struct pack_writer module = { 0 };

	assert_true(btf_write_with_summary(&module, blob_of(f->module), blob_of(f->base)));
	check_pair(open_written(f, &module, NULL));
}

static void a_cut_one_is_refused(void **state)
{
	struct fixture *f = *state;

	for (struct btf_blob cut = blob_of(f->module); cut.size-- > 0;) {
		struct pack_writer module = { 0 };

		assert_false(btf_write_with_summary(&module, cut, blob_of(f->base)));
		pack_discard(&module);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(it_continues_the_kernels, set_up, tear_down),
		cmocka_unit_test_setup_teardown(it_continues_its_summary, set_up, tear_down),
		cmocka_unit_test_setup_teardown(a_cut_one_is_refused, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
