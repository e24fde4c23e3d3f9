/* The guest's initrd, and the paths of its output files. */
#include "common/files/files.h"
#include "hosts/vm/link.h"
#include "hosts/vm/machine.h"

#include <lzma.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include <cmocka.h>

static struct arena arena;
static char folder[] = "/tmp/spile-unit-XXXXXX";

static int enter_folder(void **state)
{
	(void)state;
	return !mkdtemp(folder) || chdir(folder) != 0 || setenv("SPILE_CACHE", folder, 1) != 0;
}

static int remove_folder(void **state)
{
	(void)state;
	arena_free(&arena);
	return !remove_tree(folder);
}

/* Its text is "<NAME>", then a .modinfo entry. */
static void write_module(const char *release, const char *name, const char *ending,
			 const char *depends)
{
	char plain[128];
	uint8_t packed[512];
	size_t size = snprintf(plain, sizeof(plain), "<%s>%cdepends=%s", name, 0, depends) + 1;
	size_t length = 0;

	if (same_text(ending, ".xz"))
		assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL,
							 (uint8_t *)plain, size, packed, &length,
							 sizeof(packed)),
				 LZMA_OK);
	else if (same_text(ending, ".zst"))
		length = ZSTD_compress(packed, sizeof(packed), plain, size, 1);
	else
		memcpy(packed, plain, length = size);
	assert_true(replace_file(arena_printf(&arena, "%s/kernel/%s.ko%s", release, name, ending),
				 packed, length, 0644));
}

static struct kernel make_kernel(const char *release)
{
	assert_true(make_folders(arena_printf(&arena, "%s/kernel", release), 0755));
	assert_true(replace_file(arena_printf(&arena, "%s/vmlinuz", release), "", 0, 0644));
	return (struct kernel){ .arena = &arena,
				.release = release,
				.modules_folder = release,
				.build_folder = "absent" };
}

static void modules_are_unpacked_after_what_they_need(void **state)
{
	static const char *const order[] = { "<virtio>", "<virtio_pci>", "<fuse>", "<virtiofs>",
					     "<overlay>" };
	struct kernel kernel = make_kernel("good");
	AUTO_BUFFER struct buffer initrd = { 0 };

	(void)state;
	write_module("good", "virtio", "", "");
	write_module("good", "virtio_pci", ".xz", "virtio");
	write_module("good", "fuse", ".zst", "");
	write_module("good", "virtiofs", ".zst", "virtio,fuse");
	write_module("good", "overlay", ".xz", "");
	const char *path = vm_initrd(&kernel);

	assert_true(path && read_file(path, &initrd));
	const char *last = initrd.data;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		const char *found =
			memmem(buffer_text(&initrd), initrd.length, order[i], strlen(order[i]));

		assert_true(found && found > last);
		last = found;
	}

	AUTO_BUFFER struct buffer again = { 0 };

	initrd.data[initrd.length / 2] ^= 1;
	assert_true(replace_file(path, initrd.data, initrd.length, 0600));
	initrd.data[initrd.length / 2] ^= 1;
	assert_true(read_file(vm_initrd(&kernel), &again));
	assert_int_equal(again.length, initrd.length);
	assert_memory_equal(again.data, initrd.data, initrd.length);
}

static void a_cut_module_is_refused(void **state)
{
	struct kernel kernel = make_kernel("cut");

	(void)state;
	write_module("cut", "overlay", ".zst", "");
	assert_int_equal(truncate("cut/kernel/overlay.ko.zst", 15), 0);
	assert_null(vm_initrd(&kernel));
}

static void check_output(const char *path, const char *shared, const char *name)
{
	struct vm_options options = { 0 };
	AUTO_FREE char *real = realpath(shared, NULL);

	assert_string_equal(vm_output(&arena, &options, path),
			    arena_printf(&arena, LINK_OUTPUT_FOLDER "/0/%s", name));
	assert_int_equal(options.shares.count, 1);
	vec_each(share, &options.shares)
		assert_string_equal(share.folder, real);
}

static void outputs_share_the_nearest_folder(void **state)
{
	(void)state;
	assert_true(make_folders("logs/old", 0755) && replace_file("logs/real", "", 0, 0644));
	assert_int_equal(symlink("logs/real", "link"), 0);
	check_output("out", ".", "out");
	check_output("logs/out-%H", "logs", "out-%H");
	check_output("logs/%Y/out", "logs", "%Y/out");
	check_output("logs/old", "logs", "old");
	check_output("logs/new/", "logs", "new/");
	check_output("link", "logs", "real");
	assert_true(make_folders("100%", 0755) && replace_file("100%/real", "", 0, 0644));
	assert_int_equal(symlink("100%", "full"), 0);
	check_output("full/real", "100%", "real");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(modules_are_unpacked_after_what_they_need),
		cmocka_unit_test(a_cut_module_is_refused),
		cmocka_unit_test(outputs_share_the_nearest_folder),
	};

	return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
