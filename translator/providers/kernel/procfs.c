/* procfs("path").read and .write. */
#include "translator/providers/kernel/kernel.h"

#include <limits.h>
#include <string.h>

#define MOST_BYTES (1 << 26)

static const char *why_path_is_bad(const char *path)
{
	for (const char *name = path;; name++) {
		size_t length = strcspn(name, "/");

		if (!length)
			return "must not be empty, start or end with '/', or hold '//'";
		if (length <= 2 && strspn(name, ".") == length)
			return "must not hold '.' or '..'";
		if (length > NAME_MAX)
			return "must not hold a name longer than 255 bytes";
		name += length;
		if (!*name)
			return NULL;
	}
}

static void resolve_procfs(struct resolution *r)
{
	const char *path = point_string(r->point, "procfs", "command");
	const char *why = why_path_is_bad(path);
	int64_t mask = point_number(r->point, "umask", 077);
	int64_t size = point_number(r->point, "maxsize", 0);
	bool writes = point_find(r->point, "write");
	struct site *site;

	if (why) {
		point_error(r, "procfs", "a path under /proc/systemtap/MODULE %s", why);
	} else if (mask < 0 || mask > 0777) {
		point_error(r, "umask", "a umask must be from 0 to 0777, in octal as here");
	} else if (point_find(r->point, "maxsize") && (size < 1 || size > MOST_BYTES)) {
		point_error(r, "maxsize", "maxsize must be from 1 to %d", MOST_BYTES);
	} else if (kernel_has(r, "CONFIG_PROC_FS")) {
		site = resolution_add(r);
		site->at.procfs.path = path;
		site->at.procfs.writes = writes;
		site->at.procfs.mode = (writes ? 0222 : 0444) & ~mask;
		site->at.procfs.size = size;
	}
}

static void list_variables(struct unit *u, const struct site *site, text_list *names)
{
	(void)site;
	vec_push(u->arena, names, "value");
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	if (!same_text(name, "value"))
		return NULL;
	return unit_refine_call(u, unit_call_runtime(u, span, RUNTIME_procfs_value, NULL),
				site->at.procfs.writes ? MARK_OWN : 0, 0);
}

static bool is_append(const struct expr *value)
{
	return value->kind == EXPR_BINARY && value->op == OP_CONCAT &&
	       kid(value, 0)->kind == EXPR_RUNTIME &&
	       kid(value, 0)->runtime->row == RUNTIME_procfs_value;
}

static bool is_plain_join(const struct expr *e)
{
	if (e->kind != EXPR_BINARY || e->op != OP_CONCAT)
		return e->kind == EXPR_STRING || e->kind == EXPR_CALL || e->kind == EXPR_VARIABLE ||
		       e->kind == EXPR_PRINT;
	return is_plain_join(kid(e, 0)) && is_plain_join(kid(e, 1));
}

/* Piece by piece, so that a line may be longer than a string.  `before` may be NULL. */
static struct expr *append_pieces(struct unit *u, struct expr *before, struct expr *value)
{
	if (value->kind == EXPR_BINARY && is_plain_join(value))
		return append_pieces(u, append_pieces(u, before, kid(value, 0)), kid(value, 1));
	value->type = TYPE_STRING;
	if (!before)
		return unit_call_runtime(u, value->span, RUNTIME_procfs_append, value, NULL);
	return unit_call_runtime(u, value->span, RUNTIME_procfs_append_next, before, value, NULL);
}

static struct expr *write_variable(struct unit *u, const struct site *site, const char *name,
				   struct expr *value)
{
	if (!same_text(name, "value"))
		return NULL;
	if (site->at.procfs.writes)
		diag(u->diag, DIAG_ERROR, value->span,
		     "in a .write probe $value is what was written, and cannot be "
		     "set; copy it to a variable");
	/* Appending in place lets $value grow past the longest string. */
	if (is_append(value))
		return append_pieces(u, NULL, kid(value, 1));
	value->type = TYPE_STRING;
	return unit_call_runtime(u, value->span, RUNTIME_procfs_set, value, NULL);
}

static const char *const patterns[] = {
	"procfs(string)[.umask(number)].read[.maxsize(number)]",
	"procfs(string)[.umask(number)].write",
	"procfs[.umask(number)].read[.maxsize(number)]",
	"procfs[.umask(number)].write",
	NULL,
};

const struct provider procfs_provider = {
	.patterns = patterns,
	.kind = STP_AT_PROCFS,
	.phase = PHASE_COLD,
	.resolve = resolve_procfs,
	.list_variables = list_variables,
	.read_variable = read_variable,
	.write_variable = write_variable,
};
