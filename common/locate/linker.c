#include "common/locate/linker.h"

#include "common/base/table.h"
#include "common/files/files.h"
#include "common/files/sysroot.h"
#include "common/system/procfs.h"

#include <fcntl.h>
#include <gelf.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

#define SYSTEM_FOLDERS "/lib64:/usr/lib64:/lib32:/usr/lib32:/lib:/usr/lib"
#define MUSL_FOLDERS "/lib:/usr/local/lib:/usr/lib"
#define MUSL_PREFIX "ld-musl-"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define MOST_VARIANT_DEPTH 4

/* What glibc may look in before a folder itself, and within each other, on any CPU. */
static const char *const variant_folders[] = {
	"glibc-hwcaps", "x86-64-v4", "x86-64-v3", "x86-64-v2", "tls",  "haswell", "xeon_phi",
	"avx512_1",	"x86_64",    "i686",	  "sse2",      "cmov", "aarch64", "atomics"
};

struct cache_header {
	char magic[sizeof(CACHE_MAGIC) - 1];
	uint32_t count, unused[6];
};

struct cache_entry {
	uint32_t flags, name, path, unused; /* the two strings are offsets from the header */
	uint64_t processor_needs;
};

struct cached {
	const char *name, *path;
	bool suits_all; /* processors */
};

struct image {
	const char *path, *interpreter, *soname, *rpath, *runpath;
	text_list needed;
	const struct image *needed_by;
	uint32_t abi;
};

struct search {
	struct arena *arena;
	const struct linking *linking;
	const struct image *program;
	const char *home; /* the linker's real folder, which is that of the system's libraries */
	bool is_musl;
	struct buffer cache;
	VEC(struct image *) images;
};

static const char *text_at(struct arena *arena, Elf *elf, uint64_t offset)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(elf, &size);

	return bytes && offset < size ? arena_strndup(arena, bytes + offset,
						      strnlen(bytes + offset, size - offset))
				      : "";
}

static uint64_t offset_of(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return INT64_MAX;
}

/* By segments, as a file may have been stripped of its sections. */
static void read_dynamic(struct arena *arena, Elf *elf, const GElf_Phdr *segment,
			 struct image *image)
{
	Elf_Data *data =
		elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_DYN);
	uint64_t texts = INT64_MAX;
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == DT_STRTAB)
			texts = offset_of(elf, entry.d_un.d_ptr);
	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		uint64_t at = texts + entry.d_un.d_val;

		if (entry.d_tag == DT_NEEDED)
			vec_push(arena, &image->needed, text_at(arena, elf, at));
		else if (entry.d_tag == DT_SONAME)
			image->soname = text_at(arena, elf, at);
		else if (entry.d_tag == DT_RPATH)
			image->rpath = text_at(arena, elf, at);
		else if (entry.d_tag == DT_RUNPATH)
			image->runpath = text_at(arena, elf, at);
	}
}

/* NULL unless it is an ELF file. */
static struct image *read_image(struct arena *arena, const char *file)
{
	struct stat status;

	if (!file || stat(file = sysroot_file(arena, file), &status) != 0 ||
	    !S_ISREG(status.st_mode))
		return NULL;
	AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct image *image = NULL;
	GElf_Ehdr header;
	GElf_Phdr segment;

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);

	if (gelf_getehdr(elf, &header)) {
		image = arena_new(arena, struct image);
		image->abi = (uint32_t)header.e_machine << 8 | header.e_ident[EI_CLASS];
	}
	for (int i = 0; image && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_INTERP)
			image->interpreter = text_at(arena, elf, segment.p_offset);
		else if (segment.p_type == PT_DYNAMIC)
			read_dynamic(arena, elf, &segment, image);
	}
	elf_end(elf);
	return image;
}

const char *linker_soname(struct arena *arena, const char *file)
{
	const struct image *image = read_image(arena, file);

	return image ? image->soname : NULL;
}

bool linker_is_musl(const char *path)
{
	return starts_with(basename(path), MUSL_PREFIX) || strstr(path, "-musl/libc.so");
}

/* Where we reach a file of the program's; NULL if it is known to be missing. */
static const char *reach(const struct search *s, const char *path)
{
	return s->linking->root ? procfs_file(s->arena, s->linking->root, path) : path;
}

static bool read_setting(const struct search *s, const char *path, struct buffer *out)
{
	return read_file(sysroot_file(s->arena, reach(s, path) ?: ""), out);
}

static const char *folder_of(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_strndup(arena, path, slash - path) : ".";
}

static const char *absolute(const struct search *s, const char *path)
{
	if (path[0] == '/')
		return path;
	const char *folder = procfs_link(s->arena, s->linking->root, "cwd");

	return arena_printf(s->arena, "%s/%s", folder ?: "", path);
}

static const char *replace_token(struct arena *arena, const char *text, const char *name,
				 const char *value)
{
	const char *forms[] = { arena_printf(arena, "${%s}", name),
				arena_printf(arena, "$%s", name) };
	AUTO_BUFFER struct buffer out = { 0 };

	while (*text) {
		size_t form = !starts_with(text, forms[0]);

		if (starts_with(text, forms[form])) {
			buffer_add_text(&out, value);
			text += strlen(forms[form]);
		} else {
			buffer_add_char(&out, *text++);
		}
	}
	return arena_strdup(arena, buffer_text(&out));
}

static const char *expand(const struct search *s, const struct image *owner, const char *text)
{
	text = replace_token(
		s->arena, text, "LIB",
		s->home + (starts_with(s->home, "/usr/") ? strlen("/usr/") : !!*s->home));
	return absolute(s,
			replace_token(s->arena, text, "ORIGIN", folder_of(s->arena, owner->path)));
}

/* The linker passes over a file of another ABI. */
static bool try_file(struct search *s, const struct image *asker, const char *path)
{
	struct image *image = read_image(s->arena, reach(s, path));

	if (!image || image->abi != s->program->abi)
		return false;
	image->path = path;
	image->needed_by = asker;
	vec_push(s->arena, &s->images, image);
	return true;
}

/* True if the search is over, which one that suits only some processors does not make it. */
static bool try_folder(struct search *s, const struct image *asker, const char *folder,
		       const char *name, int depth)
{
	if (!is_folder(sysroot_file(s->arena, reach(s, folder) ?: "")))
		return false;
	for (size_t i = 0;
	     !s->is_musl && depth < MOST_VARIANT_DEPTH && i < ARRAY_SIZE(variant_folders); i++)
		try_folder(s, asker, arena_printf(s->arena, "%s/%s", folder, variant_folders[i]),
			   name, depth + 1);
	return try_file(s, asker, arena_printf(s->arena, "%s/%s", folder, name));
}

/* $PLATFORM is the name of one of the variants. */
static bool try_list(struct search *s, const struct image *asker, const struct image *owner,
		     const char *list, const char *name)
{
	for (char *rest = list && *list ? arena_strdup(s->arena, list) : NULL; rest;) {
		const char *folder = expand(s, owner, strsep(&rest, s->is_musl ? ":\n" : ":;"));

		for (size_t i = 0; strstr(folder, "PLATFORM") && i < ARRAY_SIZE(variant_folders);
		     i++)
			try_folder(s, asker,
				   replace_token(s->arena, folder, "PLATFORM", variant_folders[i]),
				   name, 0);
		if (try_folder(s, asker, folder, name, 0))
			return true;
	}
	return false;
}

/* Gives the cache's entries in turn, from an index of 0.  An older format may precede this one. */
static bool read_cache(const struct buffer *cache, uint32_t *index, struct cached *out)
{
	const char *start =
		memmem(buffer_text(cache), cache->length, CACHE_MAGIC, strlen(CACHE_MAGIC));
	size_t size = start ? cache->length - (start - cache->data) : 0;
	struct cache_header header;
	struct cache_entry entry;
	size_t at = sizeof(header) + *index * sizeof(entry);

	if (at + sizeof(entry) > size)
		return false;
	memcpy(&header, start, sizeof(header));
	memcpy(&entry, start + at, sizeof(entry));
	*out = (struct cached){ .name = entry.name < size ? start + entry.name : "",
				.path = entry.path < size ? start + entry.path : "",
				.suits_all = !entry.processor_needs };
	return (*index)++ < header.count;
}

/* The entries of one name are together, the best first. */
static bool try_cache(struct search *s, const struct image *asker, const char *name, bool is_prefix)
{
	struct cached entry;

	for (uint32_t index = 0; read_cache(&s->cache, &index, &entry);)
		if ((is_prefix ? starts_with : same_text)(entry.name, name) &&
		    try_file(s, asker, arena_strdup(s->arena, entry.path)) && entry.suits_all)
			return true;
	return false;
}

static bool find_as_glibc(struct search *s, const struct image *asker, const char *name)
{
	for (const struct image *owner = asker->runpath ? NULL : asker; owner;
	     owner = owner->needed_by)
		if (!owner->runpath && try_list(s, asker, owner, owner->rpath, name))
			return true;
	return try_list(s, asker, s->program, s->linking->library_path, name) ||
	       try_list(s, asker, asker, asker->runpath, name) ||
	       try_cache(s, asker, name, false) || try_list(s, asker, asker, s->home, name) ||
	       try_list(s, asker, asker, SYSTEM_FOLDERS, name);
}

static bool is_part_of_musl(const char *name)
{
	static const char *const parts[] = { "libc.",  "libpthread.", "librt.",	 "libm.",
					     "libdl.", "libutil.",    "libxnet." };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (starts_with(name, parts[i]))
			return true;
	return false;
}

/* For PREFIX/lib/ld-musl-ARCH.so.1, the system's folders are in PREFIX/etc/ld-musl-ARCH.path. */
static bool find_as_musl(struct search *s, const struct image *asker, const char *name)
{
	const char *linker = s->program->interpreter ?: "", *base = basename(linker);
	const char *setting = arena_printf(s->arena, "%s/etc/%.*s.path",
					   folder_of(s->arena, folder_of(s->arena, linker)),
					   (int)strcspn(base, "."), base);
	AUTO_BUFFER struct buffer folders = { 0 };

	if (is_part_of_musl(name))
		return try_file(s, asker, linker);
	if (try_list(s, asker, s->program, s->linking->library_path, name))
		return true;
	for (const struct image *owner = asker; owner; owner = owner->needed_by)
		if (try_list(s, asker, owner, owner->runpath ?: owner->rpath, name))
			return true;
	return try_list(s, asker, asker,
			read_setting(s, setting, &folders) ? folders.data : MUSL_FOLDERS, name);
}

static bool find(struct search *s, const struct image *asker, const char *name)
{
	if (strchr(name, '/'))
		return try_file(s, asker, expand(s, asker, name));
	return (s->is_musl ? find_as_musl : find_as_glibc)(s, asker, name);
}

/* The linker of our own program, or of the sysroot's shell, stands in for that of a library, which
 * names none. */
static bool open_search(struct search *s, struct arena *arena, const struct linking *linking)
{
	const char *usual = sysroot() ? "/bin/sh" : "/proc/self/exe";
	const struct image *own = read_image(arena, usual);
	struct image *program = read_image(arena, linking->file ?: usual);

	*s = (struct search){ .arena = arena, .linking = linking, .program = program };
	if (!program)
		return false;
	if (!linking->file)
		program->rpath = program->runpath = NULL;
	program->path = linking->name ?: "/";
	const char *linker = program->interpreter ?: own ? own->interpreter : NULL;

	s->is_musl = program->interpreter && linker_is_musl(linker);
	linker = linker ? procfs_real_path(arena, linking->root, linker) : NULL;
	s->home = linker ? folder_of(arena, linker) : "";
	if (!s->is_musl)
		read_setting(s, "/etc/ld.so.cache", &s->cache);
	return true;
}

static text_list close_search(struct search *s)
{
	text_list paths = { 0 };

	vec_each(image, &s->images)
		if (!text_list_has(&paths, image->path))
			vec_push(s->arena, &paths, image->path);
	buffer_free(&s->cache);
	return paths;
}

/* A name that has been asked for, or that a loaded library has given itself, is settled. */
static void load(struct search *s, struct table *settled, const struct image *asker,
		 const char *name)
{
	uint32_t first = s->images.count;

	if (!*name || table_get(settled, name))
		return;
	if (find(s, asker, name) || s->images.count > first)
		table_put(s->arena, settled, name, settled);
	for (uint32_t i = first; i < s->images.count; i++)
		table_put(s->arena, settled, s->images.items[i]->soname ?: name, settled);
}

text_list linker_libraries(struct arena *arena, const struct linking *linking)
{
	AUTO_BUFFER struct buffer always = { 0 };
	struct table settled = { 0 };
	struct search s;

	if (!open_search(&s, arena, linking))
		return (text_list){ 0 };
	if (!s.is_musl)
		read_setting(&s, "/etc/ld.so.preload", &always);
	if (s.program->interpreter) {
		char *rest =
			arena_printf(arena, "%s %s", linking->preload ?: "", buffer_text(&always));

		load(&s, &settled, s.program, s.program->interpreter);
		while (rest)
			load(&s, &settled, s.program, strsep(&rest, ": \t\n"));
	}
	vec_each(name, &s.program->needed)
		load(&s, &settled, s.program, name);
	vec_each(image, &s.images)
		vec_each(name, &image->needed)
			load(&s, &settled, image, name);
	return close_search(&s);
}

/* A system that was only unpacked has no cache. */
static void try_versions(struct search *s, const char *prefix)
{
	const char *folder = sysroot_file(s->arena, reach(s, s->home) ?: "");
	glob_t files;

	if (glob(arena_printf(s->arena, "%s/%s*", folder, prefix), 0, NULL, &files))
		return;
	try_file(s, s->program,
		 arena_printf(s->arena, "%s/%s", s->home, basename(files.gl_pathv[0])));
	globfree(&files);
}

text_list linker_find(struct arena *arena, const struct linking *linking, const char *name)
{
	struct search s;
	const char *prefix = arena_printf(arena, "%s.so.", name);

	if (open_search(&s, arena, linking) && !find(&s, s.program, name) &&
	    !find(&s, s.program, arena_printf(arena, "%s.so", name)) &&
	    !try_cache(&s, s.program, prefix, true))
		try_versions(&s, prefix);
	return close_search(&s);
}

text_list linker_installed(struct arena *arena, const char *name)
{
	const char *versioned = arena_printf(arena, "%s.so", name);
	AUTO_BUFFER struct buffer cache = { 0 };
	text_list paths = { 0 };
	struct cached entry;
	glob_t musl;

	read_file(sysroot_file(arena, "/etc/ld.so.cache"), &cache);
	for (uint32_t index = 0; read_cache(&cache, &index, &entry);)
		if (same_text(entry.name, name) || starts_with(entry.name, versioned))
			vec_push(arena, &paths, arena_strdup(arena, entry.path));
	if ((!same_text(name, "libc") && !same_text(name, "libc.so")) ||
	    glob("/lib/" MUSL_PREFIX "*", 0, NULL, &musl))
		return paths;
	for (size_t i = 0; i < musl.gl_pathc; i++)
		vec_push(arena, &paths, arena_strdup(arena, musl.gl_pathv[i]));
	globfree(&musl);
	return paths;
}
