/* Embedded C: the one place where the script's own text becomes code.  #line directives make the
 * compiler's messages point into the script. */
#include "translator/backends/c/printer.h"

#include <string.h>

/* The text of @const() is not in the source as it stands here. */
static void emit_code(struct printer *p, const struct ir_embedded *code)
{
	buffer_printf(p->out, "#line %u %s\n%*s%s\n#line 1 \"<spile>\"\n", code->line,
		      c_string(p, code->file), (int)code->column + 1, "", code->text);
}

static bool has_c_name(const struct ir_register *parameter)
{
	return parameter->name && !strchr(parameter->name, '$');
}

static void define_accessor(struct printer *p, const struct ir_access *access)
{
	const struct ir_global *global = access->global;
	const char *g = global_name(p, global);
	bool is_string = global->value.is_string, is_array = global->keys.count;
	const char *macro =
		textf(p, "STAP_GLOBAL_%s_%s", access->is_read ? "GET" : "SET", access->name);
	text_list names = { 0 };

	for (uint32_t i = 0; i < global->keys.count; i++)
		vec_push(p->arena, &names, textf(p, "k%u", i));
	const char *row = textf(p, "struct %s_row *row_ = %s_%s(%s);", g, g,
				access->is_read ? "find" : "make",
				c_list(p, access->is_read ? NULL : "stp_c", &names));
	const char *store = textf(p, is_string ? "stp_string_take(%s, new_)" : "%s = (new_)",
				  is_array ? "row_->value" : g);

	if (is_array && is_string)
		store = textf(p, "stp_map_set_string(stp_c, &%s, &row_->head, new_)", g);
	emit(p, "#undef %s", macro);
	if (access->is_read && is_array)
		emit(p, "#define %s(%s) ({ %s row_ ? row_->value : %s; })", macro,
		     c_list(p, NULL, &names), row, is_string ? "\"\"" : "0");
	else if (access->is_read)
		emit(p, "#define %s() (%s)", macro, g);
	else if (is_array)
		emit(p, "#define %s(%s, new_) ({ %s if (row_) %s; })", macro,
		     c_list(p, NULL, &names), row, store);
	else
		emit(p, "#define %s(new_) (%s)", macro, store);
}

static void define_globals(struct printer *p, const struct ir_embedded *code)
{
	vec_each(access, &code->accesses)
		define_accessor(p, &access);
}

void print_prelude(struct printer *p)
{
#define DEFINE_LIMIT(field, name, usual, least, most)                                              \
	emit(p, "#undef " #name "\n#define " #name " %lld", p->program->limits.field);
	STP_LIMITS(DEFINE_LIMIT)
#undef DEFINE_LIMIT
	emit(p, "#include \"stp_embedded.h\"");
	vec_each(code, &p->program->prelude)
		emit_code(p, code);
}

typedef VEC(const struct ir_register *) parameter_list;

static parameter_list script_parameters(struct printer *p)
{
	parameter_list parameters = { 0 };

	for (uint32_t i = 0; i < p->routine->parameter_count; i++)
		if (p->routine->registers.items[i]->name)
			vec_push(p->arena, &parameters, p->routine->registers.items[i]);
	return parameters;
}

static void undefine_arguments(struct printer *p)
{
	parameter_list parameters = script_parameters(p);

	vec_each(parameter, &parameters)
		if (has_c_name(parameter))
			emit(p, "#undef STAP_ARG_%s", parameter->name);
}

static const char *member_name(struct printer *p, const struct ir_embedded *code,
			       const struct ir_register *parameter)
{
	return code->names_members && has_c_name(parameter) ? parameter->name
							    : c_register(p, parameter);
}

static void emit_arguments(struct printer *p, const struct ir_step *step, enum ir_type result)
{
	parameter_list parameters = script_parameters(p);

	emit_open(p, "struct");
	emit(p, result == IR_STRING ? "char __retvalue[STP_STRING];" : "s64 __retvalue;");
	vec_each(parameter, &parameters)
		emit(p, parameter->type == IR_STRING ? "char %s[STP_STRING];" : "s64 %s;",
		     member_name(p, step->embedded, parameter));
	emit_close(p, textf(p, " *THIS = (void *)(%s);", c_operand(p, &step->operands.items[0])));
	emit(p, "THIS->__retvalue%s = 0;", result == IR_STRING ? "[0]" : "");
	vec_each(parameter, &parameters) {
		const char *member = member_name(p, step->embedded, parameter);

		emit(p,
		     parameter->type == IR_STRING ? "stp_string_copy(THIS->%s, %s, STP_STRING);"
						  : "THIS->%s = %s;",
		     member, c_register(p, parameter));
		if (has_c_name(parameter))
			emit(p, "#define STAP_ARG_%s (THIS->%s)", parameter->name, member);
	}
}

void print_embedded_body(struct printer *p, const struct ir_step *step)
{
	const struct ir_embedded *code = step->embedded;
	enum ir_type result = p->routine->result ? p->routine->result->type : IR_VOID;

	emit_arguments(p, step, result);
	define_globals(p, code);
	emit(p, "#undef STAP_RETURN");
	if (result == IR_VOID)
		emit(p, "#define STAP_RETURN() goto out");
	else
		emit(p, "#define STAP_RETURN(value) STP_RETURN_%s(value)",
		     result == IR_STRING ? "STRING" : "LONG");
	emit(p, "STP_EMBEDDED_ENTER(%s);", p->routine->may_pass ? "passed" : "STP_NULL");
	emit_open(p, "%s", "/* the script's C */");
	emit_code(p, code);
	emit_close(p, "");
	if (!strstr(code->text, "CATCH_DEREF_FAULT") && !strstr(code->text, "deref_fault:"))
		emit(p, "CATCH_DEREF_FAULT();");
	if (!strstr(code->text, "\nout:"))
		emit(p, "out: __attribute__((__unused__));");
	emit(p, "STP_EMBEDDED_LEAVE();");
	undefine_arguments(p);
	if (step->result)
		print_result(p, step, "THIS->__retvalue");
}

void print_embedded_value(struct printer *p, const struct ir_step *step)
{
	parameter_list parameters = script_parameters(p);
	const char *result =
		step->result ? textf(p, "%s = ", c_register(p, step->result)) : "(void)";

	define_globals(p, step->embedded);
	vec_each(parameter, &parameters)
		if (has_c_name(parameter))
			emit(p, "#define STAP_ARG_%s %s", parameter->name,
			     c_register(p, parameter));
	emit_open(p, "%s", "/* the script's C */");
	emit(p, "__label__ out, deref_fault;");
	emit(p, "STP_EMBEDDED_ENTER(STP_NULL);");
	if (step->operands.count)
		emit(p, "%sstp_string_take(%s, (", result, c_operand(p, &step->operands.items[0]));
	else
		emit(p, "%s(s64)((", result);
	emit_code(p, step->embedded);
	emit(p, "));");
	emit(p, "out: deref_fault: __attribute__((__unused__));");
	emit(p, "STP_EMBEDDED_LEAVE();");
	emit_close(p, "");
	undefine_arguments(p);
}
