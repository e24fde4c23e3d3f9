/* Unwind tables against libdw's own reading, demangling, and damaged records. */
#include "common/elf/demangle.h"
#include "common/files/files.h"
#include "loader/symbols/object.h"
#include "loader/symbols/symboliser.h"
#include "runtime/symbols/bare.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include <cmocka.h>

static struct object *open_libc(void)
{
	Dl_info library;

	assert_true(dladdr(dlsym(RTLD_DEFAULT, "getppid"), &library));
	return object_open(open(library.dli_fname, O_RDONLY), library.dli_fname);
}

static void check_rule(struct object *object, uint32_t offset, const struct stp_unwind_rule *rule)
{
	Dwarf_Addr address, bias;
	Dwarf_Frame *frame;
	Dwarf_Op *steps;
	size_t count;

	assert_true(object_address(object, offset, &address));
	int missing = dwarf_cfi_addrframe(dwfl_module_eh_cfi(object->program.module, &bias),
					  address, &frame);

	assert_int_equal(missing != 0, rule == NULL);
	if (missing || !rule)
		return;
	assert_int_equal(dwarf_frame_cfa(frame, &steps, &count), 0);
	if (count == 1 && steps->atom == DW_OP_bregx) {
		assert_int_equal(rule->frame.kind, STP_AT_VALUE);
		assert_int_equal(rule->frame.reg, steps->number);
		assert_int_equal(rule->frame.offset, steps->number2);
	} else {
		assert_true(rule->frame.kind == STP_AT_PLT || rule->frame.kind == STP_AT_POINTER);
	}
	free(frame);
}

static void every_row_of_libc_agrees_with_libdw(void **state)
{
	struct object *libc = open_libc();
	AUTO_BUFFER struct buffer table = { 0 };
	uint32_t count = object_unwind_table(libc, &table);
	const struct stp_unwind_row *rows = (const void *)table.data;
	const struct stp_unwind_rule *rules = (const void *)(rows + count);

	(void)state;
	assert_true(count > 1000);
	for (uint32_t i = 0; i + 1 < count; i++) {
		const struct stp_unwind_rule *rule =
			rows[i].rule == STP_NO_RULE ? NULL : &rules[rows[i].rule];

		assert_true(rows[i].offset < rows[i + 1].offset);
		check_rule(libc, rows[i].offset, rule);
		check_rule(libc, rows[i + 1].offset - 1, rule);
	}
	object_close(libc);
}

static const char *image;
static size_t image_size;

/* Addresses are offsets in the file. */
int stp_try_read(void *to, s64 address, s64 length, int user)
{
	return address >= 0 && (size_t)(address + length) <= image_size &&
	       memcpy(to, image + address, length);
}

/* Each row starts at an instruction, and says where the return address is. */
static void following_libc_finds_what_its_table_says(void **state)
{
	struct object *libc = open_libc();
	AUTO_BUFFER struct buffer table = { 0 };
	uint32_t count = object_unwind_table(libc, &table), tried = 0, right = 0, wrong = 0;
	const struct stp_unwind_row *rows = (const void *)table.data;
	const struct stp_unwind_rule *rules = (const void *)(rows + count);
	const u64 slot = 0x70000008;

	(void)state;
	image = elf_rawfile(libc->elf, &image_size);
	for (uint32_t i = 0; i + 1 < count; i++) {
		const struct stp_unwind_rule *rule = &rules[rows[i].rule];

		if (rows[i].rule == STP_NO_RULE || rule->frame.kind != STP_AT_VALUE ||
		    rule->frame.reg != 7 || rule->return_address.kind != STP_AT_FRAME)
			continue;
		struct stp_bare_frame frame = { .ip = rows[i].offset,
						.sp = slot + 8 - rule->frame.offset,
						.word = 8,
						.is_user = 1 };

		tried++;
		if (stp_bare_follow(&frame) != STP_EXIT_RETURN)
			continue;
		right += frame.return_slot == slot;
		wrong += frame.return_slot != slot;
	}
	assert_in_range(right, tried * 9 / 10, tried);
	assert_in_range(wrong, 0, tried / 5000);
	object_close(libc);
}

static void linkage_stubs_have_names(void **state)
{
	struct object *self = object_open(open("/proc/self/exe", O_RDONLY), "symbols");
	AUTO_BUFFER struct buffer table = { 0 };
	static const char name[] = "dladdr@plt";

	(void)state;
	object_name_table(self, &table);
	assert_non_null(memmem(table.data, table.length, name, sizeof(name)));
	object_close(self);
}

static void a_debug_file_without_a_build_id_needs_its_checksum(void **state)
{
	AUTO_BUFFER struct buffer self = { 0 };

	(void)state;
	assert_true(read_file("/proc/self/exe", &self));
	uint32_t checksum = crc32_z(0, (const Bytef *)self.data, self.length);
	AUTO_CLOSE int file = debug_file_open("/proc/self/exe", "", checksum);

	assert_true(file >= 0);
	assert_int_equal(debug_file_open("/proc/self/exe", "", checksum + 1), -1);
}

static void a_file_that_is_no_program_has_empty_tables(void **state)
{
	struct object *text = object_open(open("/etc/passwd", O_RDONLY), "/etc/passwd");
	AUTO_BUFFER struct buffer table = { 0 };

	(void)state;
	assert_int_equal(object_unwind_table(text, &table), 0);
	assert_int_equal(object_name_table(text, &table), 0);
	assert_int_equal(object_line_table(text, &table), 0);
	assert_int_equal(table.length, 0);
	object_close(text);
}

static void names_are_demangled(void **state)
{
	static const char *const pairs[][2] = {
		{ "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
		  "core::ptr::drop_in_place<u8>" },
		{ "_ZN28_$LT$a..B$u20$as$u20$c.D$GT$1f17h0123456789abcdefE.llvm.1",
		  "<a::B as c.D>::f" },
		{ "_RNvNtCs1234_4demo5inner4work", "demo::inner::work" },
		{ "_RNCNvC4demo4main0B3_", "demo::main::{{closure}}" },
		{ "_RNvXC4demoINtB2_4PairRShEINtB2_5TraitTlbEE3run",
		  "<demo::Pair<&[u8]> as demo::Trait<(i32, bool)>>::run" },
		{ "_RINvC4demo4sortlE", "demo::sort" },
		{ "_RNCINvC4demo4sortFEuE0", "demo::sort::{{closure}}" },
		{ "_RNvCs1FGabcdef_4demo5DGRAM", "demo::DGRAM" },
		{ "_ZN6shapes4areaB5cxx11IiEEvT_.cold", "shapes::area<int>" },
		{ "_ZThn8_NK6shapes4areaEPFviE", "non-virtual thunk to shapes::area" },
	};
	struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		assert_string_equal(demangled(&arena, pairs[i][0]) ?: "", pairs[i][1]);
		assert_null(demangled(&arena, arena_strndup(&arena, pairs[i][0], 12)));
	}
	assert_null(demangled(&arena, "_RNvB_1f")); /* refers to itself */
	arena_free(&arena);
}

static void endless_names_are_refused(void **state)
{
	struct arena arena = { 0 };

	(void)state;
	/* Functions of 62^10 lifetimes, in a part that is printed and in one that is not. */
	assert_null(demangled(&arena, "_RINvC1a1bFGzzzzzzzzzz_EuE"));
	assert_null(demangled(&arena, "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE"));

	/* Each template argument holds the one before it twice. */
	const char *symbol = "_Z1fI1AIiE";

	for (const char *last = "123456789ABCDEFGHIJKLMNOPQ"; *last; last++)
		symbol = arena_printf(&arena, "%sS0_IS%c_S%c_E", symbol, *last, *last);
	assert_null(demangled(&arena, arena_printf(&arena, "%sEvv", symbol)));
	arena_free(&arena);
}

static void a_short_record_is_refused(void **state)
{
	static const char name[] = "work+0x7/0x20 [driver]";
	size_t size = sizeof(struct stp_stack) + sizeof(struct stp_frame) + sizeof(name);
	AUTO_FREE struct stp_stack *stack = xcalloc(1, size);
	struct symboliser *symboliser = symboliser_new();
	AUTO_BUFFER struct buffer text = { 0 };

	(void)state;
	*stack = (struct stp_stack){ .version = STP_STACK_VERSION, .kernel_count = 1 };
	stack->frames[0] = (struct stp_frame){ .address = 0x1008,
					       .flags = STP_FRAME_NAMED | STP_FRAME_AFTER_CALL };
	memcpy(&stack->frames[1], name, sizeof(name));
	for (size_t shorter = 0; shorter < size; shorter++)
		assert_null(symboliser_read(symboliser, stack, shorter));
	assert_non_null(symboliser_read(symboliser, stack, size));
	symboliser_print(symboliser, stack, 0, false, &text);
	assert_string_equal(text.data, " 0x1008 : work+0x8/0x20 [driver]\n");
	symboliser_free(symboliser);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_row_of_libc_agrees_with_libdw),
		cmocka_unit_test(following_libc_finds_what_its_table_says),
		cmocka_unit_test(linkage_stubs_have_names),
		cmocka_unit_test(a_debug_file_without_a_build_id_needs_its_checksum),
		cmocka_unit_test(a_file_that_is_no_program_has_empty_tables),
		cmocka_unit_test(names_are_demangled),
		cmocka_unit_test(endless_names_are_refused),
		cmocka_unit_test(a_short_record_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
