/* Finds functions: their entries in the symbol table, and their inlined copies in DWARF's index. */
#include "translator/debuginfo/sites.h"

#include "common/text/globs.h"
#include "translator/debuginfo/btf.h"
#include "translator/debuginfo/code.h"
#include "translator/support/diag.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool file_matches(const char *glob, const char *path)
{
	if (starts_with(glob, "./"))
		glob += 2;
	if (glob_matches(glob, path))
		return true;
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		if (glob_matches(glob, slash + 1))
			return true;
	/* The path may lack leading folders too, as those of a distribution's kernel do. */
	return path[0] != '/' && starts_with(glob, "*/") && glob_matches(glob + 2, path);
}

static const char *base_name(struct object *o, const char *symbol)
{
	size_t length = symbol_base_length(symbol);

	return symbol[length] ? arena_strndup(o->arena, symbol, length) : symbol;
}

/* "method" of "ns::Class<a::b>::method". */
static const char *without_scope(const char *name)
{
	const char *last = name;

	for (int depth = 0; *name && !(depth == 0 && starts_with(name, "operator")); name++) {
		depth += (*name == '<' || *name == '(') - (*name == '>' || *name == ')');
		if (depth == 0 && starts_with(name, "::"))
			last = name + 2;
	}
	return last;
}

static void name_after(struct object *o, struct dbg_site *site, const struct symbol *symbol)
{
	const char *name = symbol_name(&o->pack, symbol);
	const char *scoped = o->handle.kind == DBG_USER ? demangled(o->arena, name) : NULL;

	site->symbol = name;
	site->symbol_offset = site->address - symbol->address;
	site->name = scoped ? without_scope(scoped) : base_name(o, name);
	site->flags = symbol_site_flags(&o->pack, symbol);
	site->alias_rank = symbol_alias_rank(&o->pack, o->handle.kind, symbol);
}

struct dbg_site *site_new(struct object *o, enum dbg_site_kind kind, uint64_t address)
{
	struct dbg_site site = {
		.object = &o->handle, .kind = kind, .address = address, .name = ""
	};
	const struct symbol *symbol = symbol_holding(&o->pack, address);

	if (!dbg_anchor_address(&o->handle, address, &site.anchor, &site.offset) ||
	    (!symbol && o->handle.kind != DBG_USER))
		return NULL;
	if (symbol)
		name_after(o, &site, symbol);
	return arena_copy(o->arena, &site, sizeof(site));
}

static void describe_copy(struct dbg_site *site, const struct function_copy *copy)
{
	site->file = copy->file && *copy->file ? copy->file : NULL;
	site->line = copy->line;
	site->die = copy->die;
	site->is_tail = copy->flags & COPY_TAIL;
	site->flags |= DBG_C_FUNCTION | (copy->flags & COPY_NO_RETURN ? DBG_NO_RETURN : 0);
}

static bool has_prototype(struct object *o, uint64_t address)
{
	for (const struct symbol *alias = symbol_holding(&o->pack, address); o->btf && alias;
	     alias = symbol_alias(&o->pack, alias))
		if (btf_has_function(o->btf, symbol_name(&o->pack, alias)))
			return true;
	return false;
}

static struct dbg_site *site_of_symbol(struct object *o, const struct symbol *symbol,
				       bool use_dwarf)
{
	struct dbg_site *site = site_new(o, DBG_SITE_ENTRY, symbol->address);
	struct function_copy copy;

	if (!site)
		return NULL;
	name_after(o, site, symbol);
	if (has_prototype(o, symbol->address))
		site->flags |= DBG_C_FUNCTION;
	if (use_dwarf && dwarf_copy_entered_at(o, symbol->address, &copy))
		describe_copy(site, &copy);
	return site;
}

struct dbg_site *site_of_copy(struct object *o, const struct function_copy *copy)
{
	bool is_inlined = copy->flags & COPY_INLINED;
	struct dbg_site *site =
		site_new(o, is_inlined ? DBG_SITE_INLINE : DBG_SITE_ENTRY, copy->address);

	if (!site)
		return NULL;
	if (is_inlined)
		site->flags &= DBG_INIT_TEXT | DBG_NO_PROBE;
	else if (copy->flags & COPY_EXTERNAL && !site->symbol)
		site->flags |= DBG_EXPORTED;
	site->name = copy->name;
	describe_copy(site, copy);
	return site;
}

static int compare_sites(const void *left, const void *right)
{
	const struct dbg_site *a = *(struct dbg_site *const *)left,
			      *b = *(struct dbg_site *const *)right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	if (a->kind != b->kind)
		return (int)a->kind - (int)b->kind;
	if (a->kind == DBG_SITE_ENTRY && a->alias_rank != b->alias_rank)
		return a->alias_rank < b->alias_rank ? -1 : 1;
	return (int)strspn(a->name, "_") - (int)strspn(b->name, "_")
		       ?: strcmp(a->name, b->name) ?: (a->line > b->line) - (a->line < b->line);
}

void sites_sort(dbg_site_list *sites)
{
	uint32_t kept = 0;

	if (sites->count)
		qsort(sites->items, sites->count, sizeof(struct dbg_site *), compare_sites);
	vec_each(site, sites) {
		const struct dbg_site *last = kept ? sites->items[kept - 1] : NULL;

		if (!last || last->address != site->address || last->kind != site->kind ||
		    (site->kind != DBG_SITE_ENTRY &&
		     (!same_text(last->name, site->name) || last->line != site->line ||
		      !same_text(last->label, site->label))))
			sites->items[kept++] = site;
	}
	sites->count = kept;
}

/* Where the parameters start in "f(int) const", or NULL if there are none. */
static const char *parameters_of(const char *name)
{
	const char *at = strrchr(name, ')');

	if (!at || strpbrk(at, ":.") || ends_with(name, "operator()"))
		return NULL;
	for (int depth = 0; at > name; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return NULL;
}

/* Parameters with no spaces, and with each `const` before a type moved after it. */
static const char *plain_parameters(struct arena *arena, const char *text)
{
	AUTO_BUFFER struct buffer plain = { 0 };
	uint64_t owed = 0; /* a bit for each depth of brackets */

	for (char last = 0; *text; text++) {
		if (last && strchr("(,<", last) && starts_with(text, "const ")) {
			owed |= 1;
			text += strlen("const");
		} else if (*text != ' ') {
			if (owed & 1 && strchr("*&,)>", *text)) {
				buffer_add_text(&plain, "const");
				owed--;
			}
			owed = strchr("(<", *text)   ? owed << 1
			       : strchr(")>", *text) ? owed >> 1
						     : owed;
			buffer_add_char(&plain, last = *text);
		}
	}
	return same_text(plain.data, "(void)") ? "()" : arena_strdup(arena, plain.data);
}

static bool has_parameters(struct arena *arena, const char *wanted, const char *symbol)
{
	const char *own = parameters_of(demangled_signature(arena, symbol) ?: "");

	return own && same_text(plain_parameters(arena, wanted), plain_parameters(arena, own));
}

static const char *without_parameters(struct arena *arena, const char *glob)
{
	const char *parameters = parameters_of(glob);

	return parameters ? arena_strndup(arena, glob, parameters - glob) : glob;
}

/* A C++ name may be given with as many of its scopes as it takes, and without template arguments.
 */
static bool scoped_name_matches(struct arena *arena, const char *glob, const char *symbol)
{
	const char *scoped = demangled(arena, symbol);

	if (!scoped || (parameters_of(glob) && !has_parameters(arena, parameters_of(glob), symbol)))
		return false;
	const char *last = without_scope(scoped);

	glob = without_parameters(arena, glob);
	if (!is_glob(glob) && !strchr(glob, '<') && !starts_with(last, "operator"))
		scoped = arena_strndup(arena, scoped, last - scoped + strcspn(last, "<"));
	if (!strstr(glob, "::"))
		return glob_matches(glob, without_scope(scoped));
	if (starts_with(glob, "::"))
		return glob_matches(glob + 2, scoped);
	for (; !glob_matches(glob, scoped); scoped += 2) {
		scoped = strstr(scoped, "::");
		if (!scoped)
			return false;
	}
	return true;
}

/* Demangling is slow, and most symbols lack the longest run of letters in the glob. */
static const char *longest_word(struct arena *arena, const char *glob)
{
	const char *best = "";

	for (size_t length; *glob && *glob != '[' && *glob != '<' && !starts_with(glob, "operator");
	     glob += length ?: 1) {
		for (length = 0; isalnum((unsigned char)glob[length]) || glob[length] == '_';)
			length++;
		if (length > strlen(best) && !starts_with(glob, "std"))
			best = arena_strndup(arena, glob, length);
	}
	return best;
}

static bool symbol_matches(const char *glob, const char *name)
{
	char base[512];
	size_t length = symbol_base_length(name);

	if (!name[length] || length >= sizeof(base))
		return glob_matches(glob, name) ||
		       same_text(glob, name); /* Go's may have brackets */
	memcpy(base, name, length);
	base[length] = '\0';
	return glob_matches(glob, base) || (strchr(glob, '.') && glob_matches(glob, name));
}

struct search {
	struct object *o;
	const struct spec *spec;
	unsigned find;
	bool use_dwarf;
	dbg_site_list sites;
};

static void offer(struct search *s, struct dbg_site *site)
{
	/* A piece that is asked for by its own name is wanted. */
	bool is_piece = site && (site->flags & (DBG_COLD | DBG_PART)) &&
			!same_text(site->symbol, s->spec->name);

	if (site && (!is_piece || (s->find & DBG_FIND_PIECES)) &&
	    (!s->spec->file || (site->file && file_matches(s->spec->file, site->file))))
		vec_push(s->o->arena, &s->sites, site);
}

static void offer_implementations(struct search *s, const struct symbol *resolver)
{
	const char *obstacle = NULL;
	dbg_address_list all = dbg_implementations(&s->o->handle, resolver->address, &obstacle);

	if (obstacle)
		vec_push(s->o->arena, &all, resolver->address);
	vec_each(address, &all) {
		struct symbol named = *resolver;

		named.address = address;
		struct dbg_site *site = site_of_symbol(s->o, &named, s->use_dwarf && !obstacle);

		if (!site)
			continue;
		site->rivals = all;
		site->obstacle = obstacle;
		offer(s, site);
	}
}

static bool is_mangled(const struct search *s, const char *name)
{
	return starts_with(name, "_Z") || (s->o->handle.kind == DBG_USER &&
					   starts_with(name, "_R") && demangled(s->o->arena, name));
}

/* `mangled` is how the symbols of one scheme start, or NULL for plain names. */
static void search_symbols(struct search *s, const char *mangled)
{
	const struct pack *pack = &s->o->pack;
	const char *glob = s->spec->name,
		   *word = longest_word(s->o->arena, without_parameters(s->o->arena, glob));
	size_t rank, end;

	for (symbol_ranks(pack, mangled ?: glob, &rank, &end); rank < end; rank++) {
		const struct symbol *symbol = symbol_by_rank(pack, rank);
		const char *name = symbol_name(pack, symbol);

		if (!(symbol->flags & (SYMBOL_FUNCTION | SYMBOL_INDIRECT)) ||
		    !(mangled ? strstr(name, word) && scoped_name_matches(s->o->arena, glob, name)
			      : (!is_mangled(s, name) || is_mangled(s, glob)) &&
					symbol_matches(glob, name)))
			continue;
		if (symbol->flags & SYMBOL_INDIRECT)
			offer_implementations(s, symbol);
		else
			offer(s, site_of_symbol(s->o, symbol, s->use_dwarf));
	}
}

static void search_copies(struct search *s)
{
	const char *glob = s->spec->name,
		   *own = without_scope(without_parameters(s->o->arena, glob)), *name = NULL,
		   *file = NULL;
	bool name_fits = false, file_fits = true;
	size_t rank, end;

	for (dwarf_copy_ranks(s->o, own, &rank, &end); rank < end; rank++) {
		struct function_copy copy = dwarf_copy_by_rank(s->o, rank);

		if (!(s->find & (copy.flags & COPY_INLINED ? DBG_FIND_INLINED : DBG_FIND_ENTRIES)))
			continue;
		if ((copy.flags & COPY_TAIL) && !(s->find & FIND_TAILS))
			continue;
		/* The copies of one function follow each other, and share their strings. */
		if (copy.name != name)
			name_fits = glob_matches(own, copy.name) ||
				    (starts_with(copy.name, own) && copy.name[strlen(own)] == '<');
		name = copy.name;
		if (!name_fits)
			continue;
		if (s->spec->file && copy.file != file)
			file_fits = file_matches(s->spec->file, copy.file);
		file = copy.file;
		if (file_fits &&
		    (own == glob || scoped_name_matches(s->o->arena, glob, copy.linkage_name)))
			offer(s, site_of_copy(s->o, &copy));
	}
}

dbg_site_list sites_matching(struct object *o, const struct spec *spec, unsigned find)
{
	struct search s = { .o = o, .spec = spec, .find = find };
	bool is_needed = spec->file || !(find & DBG_FIND_ENTRIES) || o->handle.kind == DBG_USER;

	/* Indexing a thousand modules to list their files would take minutes. */
	s.use_dwarf = !(find & DBG_FIND_SYMBOLS_ONLY) && (is_needed || !o->is_one_of_many) &&
		      dwarf_attach(o, is_needed);
	if ((find & DBG_FIND_ENTRIES) && !(spec->file && same_text(spec->name, "*"))) {
		search_symbols(&s, NULL);
		if (o->handle.kind == DBG_USER) {
			search_symbols(&s, "_Z");
			search_symbols(&s, "_R");
		}
	}
	/* clang may leave a function only the symbol of its alias. */
	if (s.use_dwarf && ((find & DBG_FIND_INLINED) || is_needed || !s.sites.count))
		search_copies(&s);
	sites_sort(&s.sites);
	return s.sites;
}

/* The first line after `line` on which another function of the file starts. */
static uint32_t next_function_line(const dbg_site_list *neighbours, const struct dbg_site *site)
{
	uint32_t next = UINT32_MAX;

	vec_each(other, neighbours)
		if (other->line > site->line && other->line < next && other->file == site->file)
			next = other->line;
	return next;
}

static dbg_site_list keep_lines(struct object *o, const struct spec *spec,
				const dbg_site_list *sites)
{
	const struct spec whole_file = { .name = "*", .file = spec->file };
	dbg_site_list kept = { 0 }, neighbours = { 0 };

	vec_each(site, sites) {
		vec_each(range, &spec->lines) {
			bool starts_inside = range.is_relative || (site->line >= range.first &&
								   site->line <= range.last);

			if (!starts_inside && site->line < range.first && !neighbours.count)
				neighbours = sites_matching(o, &whole_file,
							    DBG_FIND_ENTRIES | DBG_FIND_INLINED |
								    DBG_FIND_PIECES);
			if (starts_inside ||
			    (site->line < range.first &&
			     range.first < next_function_line(&neighbours, site))) {
				vec_push(o->arena, &kept, site);
				break;
			}
		}
	}
	return kept;
}

text_list dbg_function_names(struct dbg_object *object)
{
	struct object *o = object_of(object);
	text_list names = { 0 };

	for (size_t rank = 0; object_load(o, NULL) && rank < symbol_count(&o->pack); rank++) {
		const struct symbol *symbol = symbol_by_rank(&o->pack, rank);
		const char *name = symbol_name(&o->pack, symbol);

		if (symbol->flags & (SYMBOL_FUNCTION | SYMBOL_INDIRECT))
			vec_push(o->arena, &names, demangled(o->arena, name) ?: base_name(o, name));
	}
	text_list_sort_unique(&names);
	return names;
}

/* NULL if no function of that name exists in any form. */
static const char *why_not_this_form(struct object *o, const struct spec *spec, unsigned find)
{
	const struct spec anywhere = { .name = spec->name };
	dbg_site_list others = sites_matching(
		o, &anywhere, find | DBG_FIND_ENTRIES | DBG_FIND_INLINED | DBG_FIND_PIECES);
	const struct dbg_site *other = others.count ? others.items[0] : NULL;

	if (!other)
		return NULL;
	if (spec->file && other->file &&
	    (spec->lines.count || !file_matches(spec->file, other->file)))
		return arena_printf(o->arena, "'%s' is not there; it starts at %s:%" PRIu32,
				    spec->name, other->file, other->line);
	if (!(find & DBG_FIND_ENTRIES))
		return arena_printf(o->arena, "'%s' is not inlined anywhere; leave out .inline",
				    spec->name);
	vec_each(site, &others)
		if (site->kind == DBG_SITE_INLINE)
			return arena_printf(
				o->arena,
				"'%s' is inlined into every caller, so it has no entry or "
				"return; use a plain .function or .inline, or probe a caller "
				"such as '%s'",
				spec->name, base_name(o, site->symbol ?: "?"));
	return arena_printf(
		o->arena,
		"the start of '%s' is inlined into its callers; probe one of them, or what "
		"is left of it as \"%s\"",
		spec->name, other->symbol);
}

const char *why_no_function(struct object *o, const struct spec *spec, unsigned find)
{
	const char *title = object_title(o), *why;
	bool may_read = !(find & DBG_FIND_SYMBOLS_ONLY);

	if ((spec->file || !(find & DBG_FIND_ENTRIES)) && !(may_read && dwarf_attach(o, true)))
		return arena_printf(o->arena, "%s DWARF: %s",
				    spec->file ? "source files and lines take"
					       : "inlined copies take",
				    may_read ? o->no_dwarf : "use .function on kernel or module");
	if (is_glob(spec->name) || o->is_one_of_many)
		return arena_printf(o->arena, "%s has no function that matches '%s'%s%s%s", title,
				    spec->name, spec->file ? " in " : "", spec->file ?: "",
				    spec->lines.count ? " at those lines" : "");
	why = why_not_this_form(o, spec, find);
	if (why)
		return why;
	why = o->handle.kind == DBG_KERNEL ? module_with_function(o->dbg, spec->name) : NULL;
	if (why)
		return arena_printf(o->arena,
				    "'%s' is in a module; write module(\"%s\") in place of kernel",
				    spec->name, why);
	text_list names = dbg_function_names(&o->handle);

	why = did_you_mean(o->arena, spec->name, &names);
	if (!*why && may_read && !dwarf_attach(o, false))
		why = arena_printf(o->arena, "; if it is inlined%s, finding it takes DWARF: %s",
				   o->handle.kind == DBG_USER ? " or its symbol is stripped" : "",
				   o->no_dwarf);
	return arena_printf(o->arena, "%s has no function '%s'%s", title, spec->name, why);
}

void site_skip_prologue(struct dbg_site *site)
{
	uint64_t address = site->kind == DBG_SITE_ENTRY ? dwarf_past_prologue(site) : site->address;

	site->offset += (int64_t)(address - site->address);
	site->symbol_offset += address - site->address;
	site->is_past_entry = address != site->address;
	site->address = address;
}

static dbg_site_list find_choice(struct object *o, const char *text, unsigned find,
				 const char **why)
{
	dbg_site_list sites = { 0 };
	struct spec spec;

	if (!spec_parse(o->arena, text, &spec, why))
		return sites;
	sites = sites_matching(o, &spec, find);
	if (spec.lines.count)
		sites = keep_lines(o, &spec, &sites);
	if (!sites.count)
		*why = why_no_function(o, &spec, find);
	return sites;
}

dbg_site_list dbg_find_functions(struct dbg_object *object, const char *text, unsigned find,
				 const char **why)
{
	struct object *o = object_of(object);
	text_list choices = glob_choices(o->arena, text);
	dbg_site_list sites = { 0 };
	const char *fault = "its braces give too many choices; use a wildcard";

	if (!object_load(o, why))
		return sites;
	vec_each(choice, &choices) {
		dbg_site_list found = find_choice(o, choice, find, &fault);

		vec_each(site, &found)
			vec_push(o->arena, &sites, site);
	}
	if (choices.count > 1)
		sites_sort(&sites);
	if (!sites.count)
		*why = fault;
	if ((find & DBG_FIND_SKIP_PROLOGUE) && object->kind == DBG_USER)
		vec_each(site, &sites)
			site_skip_prologue(site);
	return sites;
}

struct dbg_site *dbg_site_at(struct dbg_object *object, uint64_t address, bool entry,
			     const char **why)
{
	struct object *o = object_of(object);
	struct dbg_site *site = NULL;

	if (!object_load(o, why))
		return NULL;
	const struct symbol *symbol = symbol_holding(&o->pack, address);

	if (entry && symbol)
		site = site_of_symbol(o, symbol, dwarf_attach(o, false));
	else if (!entry || object->kind == DBG_USER)
		site = site_new(o, entry ? DBG_SITE_ENTRY : DBG_SITE_STATEMENT, address);
	if (!site)
		*why = arena_printf(
			o->arena,
			"no function of %s is at 0x%" PRIx64
			"; give the address as its symbol table does, before any relocation",
			object_title(o), address);
	else if (!entry && dwarf_attach(o, false))
		dwarf_describe_address(site);
	return site;
}

struct dbg_site *dbg_site_entry(const struct dbg_site *site)
{
	struct object *o = object_of(site->object);
	const struct symbol *symbol = symbol_holding(&o->pack, site->address);

	if (symbol && (symbol_site_flags(&o->pack, symbol) & DBG_COLD)) {
		const char *name = symbol_name(&o->pack, symbol);

		symbol = symbol_named(&o->pack,
				      arena_strndup(o->arena, name, strstr(name, ".cold") - name));
		if (symbol && (symbol->flags & SYMBOL_SHARED_NAME))
			symbol = NULL;
	}
	return symbol ? site_of_symbol(o, symbol, false) : NULL;
}
